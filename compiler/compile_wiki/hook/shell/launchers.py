"""The programs that start another, such as `sudo`, `xargs` and `bash -c`, and what each starts."""

_UV = "--with --python -p --project --directory --group --extra --package --env-file --from"
# Each with its options that take a value. The first word after the options is the program that it starts.
_LAUNCHERS = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir", "doas": "-u -C",
    "env": "-u -C -P --unset --chdir", "command": "", "builtin": "", "exec": "-a", "noglob": "",
    "time": "-f -o", "timeout": "-s -k --signal --kill-after", "gtimeout": "-s -k --signal --kill-after",
    "nohup": "", "setsid": "", "nice": "-n", "ionice": "-c -n", "stdbuf": "-i -o -e", "unbuffer": "",
    "caffeinate": "-t -w", "chronic": "", "busybox": "", "strace": "-e -o -s", "flock": "-w -E",
    "xargs": "-I -J -n -P -L -s -d -E -a --max-args --max-procs --delimiter --arg-file",
    "watch": "-n --interval", "parallel": "-j --jobs", "corepack": "", "cross-env": "",
    "npx": "-p --package", "bunx": "-p --package", "uvx": _UV, "uv run": _UV, "pipx run": "--spec",
    "poetry run": "", "pipenv run": "", "pdm run": "", "hatch run": "", "conda run": "-n -p --name --prefix",
    "npm exec": "-p --package -w", "pnpm exec": "", "pnpm dlx": "", "yarn exec": "", "yarn dlx": "",
    "bundle exec": "", "mise exec": "", "mise x": "", "direnv exec": "",
}  # fmt: skip
_ONE_WORD_FIRST = ("timeout", "gtimeout", "flock", "direnv exec")  # A duration, a lock or a folder.
_STARTS_NOTHING = {"command": ("-v", "-V", "-pv"), "sudo": ("-l", "-v", "-e")}
_FOLDER_OPTIONS = ("env -C", "env --chdir", "sudo -D", "sudo --chdir", "uv run --directory")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su")


class Launch:
    """A program with its arguments, or a script with its `$0`, `$1` and so on, perhaps in another folder."""

    def __init__(self, words: list[str], script: str = "", folder: str = "") -> None:
        self.words, self.script, self.folder = words, script, folder


def program_of(word: str) -> str:
    return word.rpartition("/")[2].removesuffix(".exe")


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


def launched(words: list[str], stdin: str) -> list[Launch]:
    """What the command starts on this machine. `stdin` is its input, as far as that is known."""
    program, arguments = program_of(words[0]), words[1:]
    if program in _SHELLS:
        return _by_shell(arguments, stdin)
    if program == "find":
        return _by_find(arguments)
    if program == "trap" and len(arguments) > 1:
        return [Launch([], arguments[0])]
    if program == "git":
        return _by_git(arguments)
    if program.rstrip("0123456789.") in ("python", "py", "pypy"):
        return _by_python(arguments)
    if program in _LAUNCHERS:
        return _by_launcher(program, arguments, stdin)
    if arguments and f"{program} {arguments[0]}" in _LAUNCHERS:
        return _by_launcher(f"{program} {arguments[0]}", arguments[1:], stdin)
    return []


def _by_launcher(name: str, arguments: list[str], stdin: str) -> list[Launch]:
    options, at = {}, 0
    if name.startswith("mise") and "--" in arguments:
        at = arguments.index("--")
    while at < len(arguments) and arguments[at].startswith("-"):
        option, _, value = arguments[at].partition("=")
        at += 1
        if option == "--":
            break
        if option in ("--help", "--version", *_STARTS_NOTHING.get(name, ())):
            return []
        # In `-Eu root`, the last letter takes the value.
        last = option if option.startswith("--") or option[:2] in _LAUNCHERS[name] else f"-{option[-1]}"
        if not value and last in _LAUNCHERS[name].split():
            value = "".join(arguments[at : at + 1])
            at += 1
        options[option] = value
    if name in _ONE_WORD_FIRST:
        at += 1
    words = arguments[at:]
    if name == "watch" or (name == "env" and "-S" in options):
        return [Launch([], " ".join(words))]
    if name == "parallel":
        return [Launch([], " ".join(word for word in words if word != ":::"))]
    if name == "flock" and words[:1] == ["-c"]:
        return [Launch([], " ".join(words[1:2]))]
    if name == "xargs" and words:
        return [Launch(filled) for filled in _filled(words, options, stdin)]
    folder = next((value for option, value in options.items() if f"{name} {option}" in _FOLDER_OPTIONS), "")
    return [Launch(words, folder=folder)]


def _filled(words: list[str], options: dict[str, str], stdin: str) -> list[list[str]]:
    """The commands that `xargs` makes of its input."""
    mark = next((value or option[2:] for option, value in options.items() if option[:2] == "-I"), "")
    if not mark:
        return [words + stdin.split()]
    return [_replaced(words, mark, line) for line in stdin.splitlines()[:20] or ["$INPUT"]]


def _replaced(words: list[str], mark: str, value: str) -> list[str]:
    return [word.replace(mark, value[:1000], 10) for word in words]


def _by_shell(arguments: list[str], stdin: str) -> list[Launch]:
    letters, at = "", 0
    while at < len(arguments) and arguments[at].startswith(("-", "+")):
        option = arguments[at]
        if not option.startswith("--"):
            letters += option
        takes_value = option in ("--rcfile", "--init-file") or (option[:2] != "--" and option[-1] in "oO")
        at += 2 if takes_value else 1
    if "n" in letters:  # It only checks the syntax.
        return []
    if "c" in letters:
        return [Launch(arguments[at + 1 :], script) for script in arguments[at : at + 1] if script]
    if stdin and ("s" in letters or at >= len(arguments)):
        return [Launch(["sh", *arguments[at:]], stdin)]
    return []


def _by_python(arguments: list[str]) -> list[Launch]:
    for at, word in enumerate(arguments):
        if word.startswith("-m"):
            return [Launch([word[2:], *arguments[at + 1 :]] if word[2:] else arguments[at + 1 :])]
        if word in ("-c", "-") or not (word.startswith("-") or arguments[at - 1] in ("-W", "-X")):
            break
    return []


def _by_git(arguments: list[str]) -> list[Launch]:
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 2 if arguments[at] in ("-C", "-c") else 1
    arguments = arguments[at:]
    if arguments[:2] == ["submodule", "foreach"]:
        return [Launch([], " ".join(word for word in arguments[2:] if word != "--recursive"), "$SUBMODULE")]
    if arguments[:2] == ["bisect", "run"]:
        return [Launch(arguments[2:])]
    if arguments[:1] == ["rebase"]:
        return [
            Launch([], word) for at, word in enumerate(arguments) if arguments[at - 1] in ("-x", "--exec")
        ]
    return []


def _by_find(arguments: list[str]) -> list[Launch]:
    launches: list[Launch] = []
    files, words = found_by(arguments)[:5], None
    for word in arguments:
        if words is None:
            if word in ("-exec", "-execdir", "-ok", "-okdir"):
                words = list[str]()
        elif word in (";", "+"):
            launches += [Launch(_replaced(words, "{}", file)) for file in files]
            words = None
        else:
            words.append(word)
    return launches


def listed(program: str, arguments: list[str]) -> list[str]:
    """The paths that a program prints for `xargs` or a loop. `$FILE` stands for a name that is not known."""
    if program == "find" and not {"-exec", "-printf"}.intersection(arguments):
        return found_by(arguments)
    operands = [word for word in arguments if not word.startswith("-")]
    if program == "ls":
        return [word for word in operands if "*" in word]
    only_names = any(word[:1] == "-" and word[1:].isalpha() and "l" in word for word in arguments)
    if (program in ("grep", "rg") and only_names) or (program == "git" and operands[:1] == ["ls-files"]):
        return [word if "." in program_of(word)[1:] else f"{word}/$FILE" for word in operands[1:]]
    return []


def found_by(arguments: list[str]) -> list[str]:
    """What `find` finds, as a path for each place where it starts: `src -name '*.py'` gives `src/*.py`."""
    tests = next(
        (at for at, word in enumerate(arguments) if word.startswith(("-", "(", "!"))), len(arguments)
    )
    name = "$FILE"
    if "-name" in arguments[:-1] and not {"!", "-not", "-prune"}.intersection(arguments):
        name = arguments[arguments.index("-name") + 1][:200]
    return [f"{place}/{name}" for place in arguments[:tests] or ["."]]
