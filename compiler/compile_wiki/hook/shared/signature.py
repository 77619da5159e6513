"""Know an error when it comes again: find the lines that state it, drop what is incidental, hash the rest.

Plain string methods throughout, because compiling patterns would slow the hook down.
"""

import zlib

from compile_wiki.hook.shared.programs import last_program

_KEPT_AT_EACH_END = 5000  # What the client keeps of a long output, so a whole one hashes the same.
_LONGEST_LINE = 400
_MOST_LINES = 5

_FAILED_TEST = (
    "FAILED ", "--- FAIL: ", "(fail) ", "FAIL: ", "● ", "✕ ", "× ", "✖ ", "not ok ", "rspec ./", "Failed ",
)  # fmt: skip
_ERROR_WORDS = frozenset(["error", "fatal", "panic", "exception", "err!", "e", "panicked"])
_BARE_WORDS = frozenset(["fail", "failed", "failures", "errors", "error", "[error]", "npm", "err!"])
_TROUBLE = (
    "not found", "no such", "cannot ", "can't ", "could not", "couldn't", "unable to", "denied", "refused",
    "failed", "failure", "invalid", "unknown", "unrecognized", "undefined", "unexpected", "missing",
    "not a ", "does not", "doesn't", "is not", "already", "timed out", "rejected", "illegal", "unbound",
    "fault", "conflict", "no space", "expected", "unsupported", "must ", "are ignored", "✗", "✘", "❌",
    "segfault", "conflicted", "econnrefused",
)  # fmt: skip
_ENDINGS = ("", "s", "ing", "ly")  # As in "conflicts" and "unexpectedly".
# These say that something failed, in the same words whatever it was.
_SUMMARIES = (
    "could not compile", "aborting due to", "failed to push some refs", "build failed", "build failure",
    "compilation failed", "compilation error", "compilation failure", "command failed", "task failed",
    "exited with", "exited (", "exit status", "exit code", "returned 1 exit", "elifecycle",
    "lifecycle script", "test failed", "tests failed", "test result:", "test suite failed to run",
    "error between tests", "complete log of this run", "subprocess-exited-with-error",
    "error during collection", "error collecting", "errors during collection", "execution failed for task",
    "unhandled 'error' event", "npm error code", "npm err! code", "error command", "err! command",
    "eresolve", "while resolving:", "build completed with", "failed to compile",
)  # fmt: skip
_NOISE = (
    "exit code ", "at ", 'file "', "traceback (", "warning", "warn ", "npm warn", "[warn", "[info",
    "[debug", "info ", "debug ", "hint:", "note:", "help:", "= ", "$ ", "> ", "ok ", "pass ", "(pass)", "✓",
    "✔", "--- pass", "=== ", "raise ", "throw ", "<persisted-output>", "</persisted-output>",
    "output too large", "preview (", "... [", "node.js v", "shell cwd was reset", "//", "#!",
)  # fmt: skip
_NUMBERED = frozenset(["port", "status", "code", "errno", "signal", "version", "release", "http", "error"])
_SHELLS = ("bash:", "zsh:", "sh:", "(eval):")
_PUNCTUATION = "\"'`‘’“”()[]{}<>,;=|"
_TO_SPACES = str.maketrans(_PUNCTUATION + "\\", " " * len(_PUNCTUATION) + "/")


def signature(command: str, output: str) -> str:
    """A hash that is equal when the same error recurs, or "" if the output says too little."""
    tests, errors = _tests_and_errors(output)
    if tests:  # Tests that run in parallel fail in any order.
        errors.sort(key=_essence)
    cause = errors[0] if errors else ""
    text = _essence(cause)
    if tests and not _names_its_subject(cause):
        text = "\n".join([text, *sorted(set(map(_essence, tests)))])
    if sum(map(str.isalpha, text)) < 4:
        return ""
    if not tests and len(text.split()) < 3 and ":" not in cause:  # "Killed" depends on what was run.
        text += "\n" + last_program(command)
    data = text.encode("utf-8", "replace")
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}"


def telling_lines(output: str) -> list[str]:
    """The few lines that state the error, the cause first, without colour codes."""
    tests, errors = _tests_and_errors(output)
    lines = errors[: 2 if tests else _MOST_LINES] + tests
    return list(dict.fromkeys(lines))[:_MOST_LINES]


def states_a_failure(output: str) -> bool:
    """Whether a line reports an error or a failed test, which is all that shows with no exit status."""
    for line in reversed(plain_lines(output)):  # An error is most often near the end.
        lower = line.lower()
        is_trouble = _states_error(line) or _tells_of_trouble(line) or line.startswith("--> ")
        if not _is_noise(lower) and (_is_failed_test(line) or (is_trouble and not _is_summary(lower))):
            return True
    return False


def _tests_and_errors(output: str) -> tuple[list[str], list[str]]:
    """The failed tests, and the best kind of error line that the output has."""
    tests: list[str] = []
    stated: list[str] = []
    troubled: list[str] = []
    other: list[str] = []
    lines = ["", *plain_lines(output), ""]
    for before, line, after in zip(lines, lines[1:], lines[2:], strict=False):
        lower = line.lower()
        message = f"{line} {after}".strip() if line.endswith(":") else line
        if line.startswith(("During handling of", "The above exception")):
            del stated[-1:]  # Python is about to print the exception that ended the program.
        elif _is_noise(lower) or (before.startswith('File "') and not _is_exception(line)):
            continue
        elif _is_failed_test(line):
            if line.startswith("FAILED ") and " - " in line:  # Pytest puts the reason after the test.
                line, _, reason = line.partition(" - ")
                if reason:
                    troubled.append(reason)
            tests.append(line)
        elif _is_summary(lower):
            if '"' in line:  # It quotes the command that failed.
                other.append(line)
        elif line.startswith("Caused by: "):
            stated.insert(0, line.removeprefix("Caused by: "))
        elif _is_exception(line) and line.isidentifier():
            stated.append(f"{line}: {before}")  # With no message, the code that raised it has to do.
        elif _states_error(line):
            stated.append(message)
        elif _tells_of_trouble(line):
            troubled.append(message)
        else:
            other.append(line)
    last_words = [" ".join(other[-3:])] if other and not tests else []
    return tests, stated or troubled or last_words


def plain_lines(output: str) -> list[str]:
    if len(output) > 2 * _KEPT_AT_EACH_END:
        head, tail = output[:_KEPT_AT_EACH_END], output[-_KEPT_AT_EACH_END:]
        output = head.rpartition("\n")[0] + "\n" + tail.partition("\n")[2]
    plain, *coloured = output.split("\x1b[")
    plain += "".join(part.lstrip("0123456789;?")[1:] for part in coloured)
    return [line.strip()[:_LONGEST_LINE] for line in plain.splitlines() if any(map(str.isalpha, line))]


def _tells_of_trouble(line: str) -> bool:
    """Only whole words count: "default" is no "fault"."""
    lower = line.lower()
    for phrase in filter(lower.__contains__, _TROUBLE):
        start = -1
        while (start := lower.find(phrase, start + 1)) >= 0:
            ends = [start + len(phrase + end) for end in _ENDINGS if lower.startswith(phrase + end, start)]
            if _is_between_words(line, start) and any(_is_between_words(line, end) for end in ends):
                return True
    return False


def _is_between_words(line: str, at: int) -> bool:
    """A capital also starts a word, as in `AccessDenied` and `SSLInvalid`."""
    pair = line[at - 1 : at + 1] if at else ""
    if len(pair) < 2 or not (pair.isascii() and pair.isalpha()):
        return True
    return pair[1].isupper() and (pair[0].islower() or line[at + 1 : at + 2].islower())


def _is_exception(line: str) -> bool:
    return line.partition(":")[0].endswith(("Error", "Exception"))


def _names_its_subject(error: str) -> bool:
    """Whether the error is the same in any test, as a missing module is and a failed assertion is not."""
    lower = error.lower()
    is_assertion = any(word in lower for word in ("assert", "expect", "want", "undefined", "none"))
    return "'" in error and not is_assertion


def _is_noise(lower: str) -> bool:
    is_source = lower.lstrip("0123456789 ").startswith(("|", "│"))
    return is_source or lower.startswith(_NOISE) or "warning:" in lower


def _is_failed_test(line: str) -> bool:
    if line.startswith("Failed "):  # .NET, which ends with the duration.
        return line.endswith("s]")
    if line.startswith(_FAILED_TEST):
        return not _is_summary(line.lower()) or "::" in line
    return line.endswith(" FAILED") or (line.startswith("FAIL ") and " > " in line)


def _is_summary(lower: str) -> bool:
    words = lower.strip("=-_* ").replace(",", " ").split()
    if all(word.rstrip(":") in _BARE_WORDS for word in words):
        return True
    for index, word in enumerate(words[1:4]):
        if words[index].isdigit() and word.startswith(("fail", "pass", "error", "problem", "issue", "test")):
            return True
    if lower.startswith(("fail\t", "fail ")) or (lower.startswith("make") and "] error " in lower):
        return True
    return any(map(lower.__contains__, _SUMMARIES))


def _states_error(line: str) -> bool:
    words = line.split(None, 6)[:6]
    if is_location(words[0]) and len(words) > 2:
        return True
    if line.startswith("! ["):  # Git's reason for refusing a push.
        return True
    for index, word in enumerate(words):
        name = word.strip("[]():").partition("[")[0]
        starts_message = index == 0 or words[index - 1][-1] in ":-0123456789"
        is_marked = starts_message or word.endswith((":", "]")) or word.isupper()
        if name.lower() in _ERROR_WORDS and (is_marked or words[0] == "npm" or name == "panicked"):
            return True
        if name.endswith(("Error", "Exception")) and (is_marked or word[0] == "("):
            return True
    return False


def is_location(word: str) -> bool:
    """Whether this is like `a.go:3:1:` or `a.ts(3,1):`."""
    file = word.rstrip("0123456789:,()[]")
    extension = file.rpartition(".")[2]
    has_line = word[len(file) : len(file) + 1] in (":", "(") and any(map(str.isdigit, word[len(file) :]))
    is_file = "." in file and extension.isalpha() and extension not in ("com", "org", "net", "io")
    return has_line and (is_file or file.endswith("file"))  # A Makefile or a Dockerfile.


def _essence(line: str) -> str:
    """The line without what changes from one run to the next."""
    words = line.removeprefix("E ").replace(":in ", ": in ").split()  # Pytest's margin; Ruby's frames.
    if len(words) > 3 and words[1] == "line" and words[2].rstrip(":").isdigit():
        del words[:3]  # The script that met the error.
    elif len(words) > 1 and (is_location(words[0]) or words[0].rpartition("/")[2].startswith(_SHELLS)):
        del words[0]
    if words[:3] == ["command", "not", "found:"]:  # Zsh, which puts the name last.
        words = words[3:] + words[:3]
    words = [word.rstrip("0123456789:,()[]") if is_location(word) else word for word in words]
    kept: list[str] = []
    previous = ""
    for word in " ".join(words).translate(_TO_SPACES).split():
        word = word.rstrip(":.")
        if essence := _steady(word, previous):
            kept.append(essence)
        previous = word.lower()
    return " ".join(kept)


def _steady(word: str, previous: str) -> str:
    """The part of a word that will be the same next time."""
    if word in ("-", "ms", "s"):
        return ""
    if word.startswith(("/", "~/", "file://")) or word[1:3] == ":/":
        if previous in ("at", "from", "in"):  # Where it happened, not what it is about.
            return ""
        name = word.rstrip("/").rpartition("/")[2]
        is_temporary = any(part in word.lower() for part in ("/tmp/", "/temp/", "/var/folders/"))
        if is_temporary and (name.startswith(("tmp", ".tmp")) or any(map(str.isdigit, name))):
            return ""
        word = name.rstrip("0123456789:") if is_location(name) else name
    if not any(map(str.isdigit, word)):
        return word
    if word.isdigit():
        is_status = len(word) == 3 and word[0] in "45" and previous not in ("line", "pid", "process")
        return word if is_status or previous in _NUMBERED else ""
    host, colon, port = word.rpartition(":")
    if colon and port.isdigit() and (host.count(".") == 3 or host.strip(":1") in ("", "localhost")):
        return port if 1 < len(port) < 5 or "10000" <= port < "32768" else ""  # Higher ones are random.
    if word[0].isdigit() or "0x" in word:
        is_version = word.replace(".", "").isdigit() and (word.count(".") == 2 or previous in _NUMBERED)
        return word if is_version else ""
    parts = word.replace("_", "-").replace("/", "-").replace(".", "-").replace("@", "-").split("-")
    if any(len(part) >= 7 and not part.strip("0123456789abcdef") for part in parts):
        return "-".join(part for part in parts if part.isalpha() and part.strip("abcdef"))
    return word
