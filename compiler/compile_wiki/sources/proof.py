"""Whether a pass proves that the steps before it were the fix. A pass can also be hollow, or luck.

Each `doubt_` function says why a person must see the fix first, or returns "".
"""

import posixpath
import re
from collections.abc import Sequence

from compile_wiki.hook.harmless.commands import FORMATTER, GENERATOR, INSTALL, PULL, SERVICE, setup_kind
from compile_wiki.hook.harmless.edits import is_test_file
from compile_wiki.hook.shared.causes import broken_rules
from compile_wiki.hook.shared.keywords import terms
from compile_wiki.hook.shared.signature import signature, states_a_failure
from compile_wiki.hook.shell import outline
from compile_wiki.hook.shell.steps import Step, steps
from compile_wiki.sources.digest import Failure

_SUCCESS = re.compile(
    r"(?i)\b(?:ok|pass\w*|succe\w+|finished|built|compiled|generated)\b"
    r"|\b(?:0|no) (?:issue|error|fail|offen)|[✓✔]| -> |\bexit\D{0,9}0\b"
)
_OUTPUT_DROPPED = re.compile(r"(?<![\d>])[12&]?>>? ?[^&\s]")
_RUNS_TESTS = re.compile(r"(?<!\bla)test|spec(?!t)|jest|mocha|phpunit")  # Not "latest" or "inspect".
_NO_TESTS = re.compile(
    r"(?i)\bno (?:tests?|specs?|examples)\b|\b0 (?:tests?|specs?|examples|items|runs|pass\w+)\b"
    r"|\btests(?: run)?:? 0\b|\b[1-9]\d* (?:skipped|deselected)|\btests are skipped"
)
_SOME_TESTS = re.compile(
    r"(?im)\b[1-9]\d* (?:pass\w+|tests?|specs?|examples|runs)\b|\b(?:passed|tests run): +[1-9]"
    r"|^ok[ \t]+(?!.*\[no )\S"
)
_DID_NOTHING = re.compile(
    r"(?i)up to date|\balready\b|nothing to|unchanged|no changes|\b0 files|\baudited\b|\bRunning\s*$"
)
_DID_SOMETHING = re.compile(
    r"(?i)(?<!already )\b(?:added|install(?:ed|ing)|download\w+|getting|fetching|updat(?:ed|ing)|started)\b"
    r"|reformatted|\+ ?\w"
)

_COMES_AND_GOES = re.compile(
    r"(?i)timed? ?out\b(?!['\"`])|ETIMEDOUT|deadline|ECONNRESET|reset by peer|EAI_AGAIN|temporar|try again"
    r"|\b(?:429|50[234])\b|rate limit|deadlock|data race|is locked|already in use|EADDRINUSE|flak[ey]"
)
_NO_CONNECTION = r"connect|refused|daemon|socket|\.sock\b|not running|unreachable|can.t reach|resolve host"
_MISSING = (
    r"not (?:be )?(?:found|find|installed|recognized|available|defined|exist|contain|load|resolve)|missing"
    r"|\bno (?:such|module|rule|required|.{1,40}(?:found|provided))"
    r"|(?:n.t|to) (?:find|load|resolve|locate|open)"
    r"|undefined|unresolved|unknown|has no|ENOENT|import(?!ant)|module|package|depend|requir|install"
    r"|(?<!con)version|(?<![bc])lock|out of (?:date|sync)|outdated|stale|generat|needed"
    r"|not a git|configured to use|externally.managed"
)
# For each kind of step, the words of the errors that it can cure.
_CURES = {
    PULL: rf"rejected|behind|fast.forward|diverged|{_MISSING}",
    INSTALL: _MISSING,
    GENERATOR: rf"{_MISSING}|\btype\b|implement|argument|symbol",
    FORMATTER: (
        r"(?<!in)format|fmt|lint|style|prettier|black|ruff|isort|spotless|rubocop|biome|indent"
        r"|\b(?:white)?space"
    ),
    SERVICE: _NO_CONNECTION,
}
_MISWRITTEN = re.compile(r"(?i)(?:syntax|parse) error|no matches found|unrecognized|invalid|illegal|usage:")
_DOES_NOT_COMPILE = re.compile(
    r"\.\w+(?::\d+:\d+:|\(\d+,\d+\)|:\[\d+,\d+\]|:\d+: error)|error(?:\[E| TS)\d|undefined:"
    r"|(?:Syntax|Indentation|Name|Import|ModuleNotFound|Reference|Compile)Error"
)
_WRONG_RESULT = re.compile(r"(?i)assert|panicked|--- FAIL")
_FAILED_TEST = re.compile(r"\bFAIL|[●✕×✖]|\w(?:Test|Spec)|\b[tT]est_?[A-Z_]|\.(?:test|spec)\.")


def hides_status(command: str, failed: Sequence[Step]) -> bool:
    """Whether the exit status may be another program's than that of the step that had failed."""
    rerun = next((step for step in steps(command) if any(map(step.repeats, failed))), None)
    start = max(command.find(rerun.text), 0) if rerun else 0
    return not outline.stops_at_failure(command[start:])


def hides_outcome(command: str, output: str) -> bool:
    """Whether a failure would have shown neither in the exit status nor in the output."""
    if head := re.search(r"\| ?head\b\D{0,9}(\d*)", command):
        return len(output.splitlines()) >= int(head[1] or 10)
    return bool(re.search(r"\|\| *(?:true|:|echo)|\| ?(?:grep|wc)\b|2> ?/dev/null *[|;]", command))


def fails_as_before(failure: Failure, output: str) -> bool:
    return states_a_failure(output) and signature(failure.command, output) == failure.signature


def doubt_about_pass(command: str, output: str, failed: Sequence[Step]) -> str:
    """With no exit status to go by, the output must show the pass. Silence does, if nothing was dropped."""
    if hides_status(command, failed):
        shows_pass = _SUCCESS.search(output) or not output.strip()
        if states_a_failure(output) or not shows_pass or _OUTPUT_DROPPED.search(command):
            return "the rerun's exit status was hidden, and its output does not show a pass"
    runs_tests = any(_RUNS_TESTS.search(step.plain) for step in failed)
    if runs_tests and _NO_TESTS.search(output) and not _SOME_TESTS.search(output):
        return "the rerun ran no tests"
    return ""


def did_nothing(output: str) -> bool:
    """Whether a step that sets something up says that all was as it should be."""
    return bool(_DID_NOTHING.search(output)) and not _DID_SOMETHING.search(output)


def doubt_about_tests(failure: Failure, edited: Sequence[str]) -> str:
    """Any test passes once it is changed enough, so only its compile and lint errors are fixed in it."""
    error = failure.error
    is_static = broken_rules(error) or (_DOES_NOT_COMPILE.search(error) and not _WRONG_RESULT.search(error))
    if any(map(is_test_file, edited)) and not is_static:
        return "the test was changed, and not the code that it tests"
    return ""


def step_may_cure(step: Step, failure: Failure) -> bool:
    """Whether the error is of a sort that this step cures. Steps of unknown kinds wait in any case."""
    kind = setup_kind(step, failure.error)
    if not kind or step.plain in failure.error:
        return True
    if kind != SERVICE and _is_about_the_moment(failure):
        return False
    told = f"{failure.command} {failure.error}" if kind == FORMATTER else failure.error
    return bool(re.search(_CURES[kind], told, re.IGNORECASE))


def rewording_may_cure(step: Step, failure: Failure) -> bool:
    """Whether it can matter that the step that failed was run in another way."""
    if any(set(step.variables) != set(old.variables) for old in steps(failure.command) if step.repeats(old)):
        return True
    is_about_command = _MISWRITTEN.search(failure.error) or re.search(_MISSING, failure.error, re.IGNORECASE)
    return bool(is_about_command) and not _is_about_the_moment(failure)


def edit_may_cure(file: str, gist: str, failure: Failure) -> bool:
    """If the error points at files or tests, the edit must be beside one, or share a word with the error."""
    if _is_about_the_moment(failure):
        # A wrong port or host is the one such error that an edit cures.
        return any(place in gist for place in re.findall(r"(?<=[: ])\d{4,5}\b|\w+(?=:\d{4})", failure.error))
    if not failure.files and not _FAILED_TEST.search(failure.error):
        return True
    if posixpath.dirname(file) in map(posixpath.dirname, failure.files):
        return True
    name = posixpath.splitext("/".join(file.split("/")[-2:]))[0]
    told = " ".join([failure.command, failure.error, *failure.files])
    return not _words(f"{name} {gist}").isdisjoint(_words(told))


def _is_about_the_moment(failure: Failure) -> bool:
    """Whether the error is about time, the network or another process, and so may go by itself."""
    error = failure.error
    if _DOES_NOT_COMPILE.search(error) or broken_rules(error):
        return False
    return bool(_COMES_AND_GOES.search(error) or re.search(r"(?i)(?:not|to) connect|REFUSED", error))


def _words(text: str) -> set[str]:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return {term for term in terms(parted) if len(term) > 2} - {"src", "lib", "app", "spec"}
