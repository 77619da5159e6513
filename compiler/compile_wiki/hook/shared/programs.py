"""The programs on a command line, by plain splitting: a quoted `;` or `|` also ends one.

The reader in `hook/shell/` is exact, but loading it would slow down the hook that follows every command.
"""

_LAUNCHERS = (
    "sudo", "env", "time", "npx", "bunx", "uvx", "uv", "poetry", "bundle", "run", "exec", "python", "python3",
    "-m", "do", "then", "else",
)  # fmt: skip

Words = list[str]


def pipelines(command: str) -> list[list[Words]]:
    """Each pipeline's programs, each with its arguments."""
    for separator in ("&&", "||", ";"):
        command = command.replace(separator, "\n")
    found = ([words for part in line.split("|") if (words := _words(part))] for line in command.splitlines())
    return [pipeline for pipeline in found if pipeline]


def _words(text: str) -> Words:
    words = text.lstrip("({ ").split()
    while words and ("=" in words[0] or words[0] in _LAUNCHERS):
        del words[0]
    return [words[0].rpartition("/")[2], *words[1:]] if words else []


def given(flag: str, command: str) -> Words:
    """The words of the program that the flag, named without its dashes, is given to, up to that flag."""
    for pipeline in pipelines(command):
        for words in pipeline:
            for at, word in enumerate(words):
                if word.startswith("-") and word.partition("=")[0].lstrip("-") == flag:
                    return [*words[:at], word.partition("=")[0]]
    return []


def last_program(command: str) -> str:
    """The program after the last `&&`. Stored signatures hash it, so it must go on ignoring quotes."""
    words = command.rpartition("&&")[2].split()
    return next((word.rpartition("/")[2] for word in words if "=" not in word), "")
