"""What a shell command is for, and whether two commands try the same thing."""

import re
from dataclasses import dataclass
from functools import lru_cache

from compile_wiki.hook.shared import shell

_WRITES = re.compile(r"(?<![2&])>(?!\s*/dev/null)|\s-i\b|\b(tee|mv|cp|rm|python3?|perl|node|ed|patch|dd)\b")
_LOOKS = re.compile(
    r"(?:ls|ll|dir|cat|head|tail|less|wc|grep|egrep|rg|ag|find|fd|tree|stat|file|which|where|type|command"
    r"|test|\[\[?|diff|cmp|echo|printf|pwd|cd|pushd|popd|sleep|true|false|ps|pgrep|lsof|du|df|awk|jq|sort"
    r"|printenv|date|for|do|done|if|then|else|fi|while|#\S*|sed(?! -i)|(?:Get|Select|Test|Set)-\w+"
    r"|git(?: -C \S+)? (?:status|diff|log|show|branch|blame|grep|ls-\w+|rev-\w+|check-ignore|remote -v)"
    r"|gh \w+ (?:view|list|checks|diff|status|watch))(?: |$)"
)
_CHECK = re.compile(
    r"\b(?:\w*tests?|specs?|jest|mocha|rspec|phpunit|tox|nox|\w*lint|ruff|flake8|mypy|pyright|ty|tsc|clippy"
    r"|vet|biome|prettier|black|fmt|format|\w*check|verify|build|compile|make|gcc|javac|rustc|pre-commit)\b"
)
_OURS = re.compile(r"(?:\S*[/\\])?compile[-_]wiki(?:\.exe)?(?: |$)")
_ALTERNATIVES = (
    {"npm", "pnpm", "yarn", "bun"},
    {"python", "python3", "py"},
    {"pip", "pip3"},
    {"docker", "podman"},
    {"gradle", "gradlew"},
    {"mvn", "mvnw"},
)


@dataclass(frozen=True)
class Step:
    """One program in a command line, without its redirections and the filters that it is piped to."""

    text: str
    variables: tuple[str, ...]  # Set for it, as NAME=value.
    words: tuple[str, ...]  # The program's name and arguments, without any launcher such as `uv run`.

    @property
    def only_looks(self) -> bool:
        return bool(_LOOKS.match(" ".join(self.words))) or not (self.words or self.variables)

    @property
    def is_cd(self) -> bool:
        return self.words[:1] == ("cd",)

    @property
    def is_throwaway(self) -> bool:
        """Whether it runs a script that was written on the spot, as `python -c` or a here-document does."""
        if self.words[-1:] == (shell.HERE_DOCUMENT,):
            return True
        return len(self.words) > 1 and self.words[1] in ("-c", "-e", shell.HERE_DOCUMENT)

    @property
    def is_check(self) -> bool:
        """Whether it runs tests, a linter or a compiler."""
        return bool(_CHECK.search(" ".join(self.words[:3])))

    def repeats(self, other: "Step") -> bool:
        """Whether it does the other's job, perhaps with other options or an interchangeable program."""
        if not (self.words and other.words):
            return False
        same_program = self.words[0] == other.words[0] or interchangeable(self.words[0], other.words[0])
        return same_program and self._operands() == other._operands()

    def _operands(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-") and word != "run"]


def steps(command: str) -> list[Step]:
    return [Step(" ".join(tokens), *shell.variables_and_words(tokens)) for tokens in shell.split(command)]


@lru_cache(maxsize=64)  # Each open failure is compared with every later command.
def actions(command: str) -> tuple[Step, ...]:
    """The steps that do something, as opposed to looking around."""
    return tuple(step for step in steps(command) if not step.only_looks)


def interchangeable(program: str, other: str) -> bool:
    return program != other and any({program, other} <= group for group in _ALTERNATIVES)


def runs_us(command: str) -> bool:
    return "compile" in command and any(_OURS.match(" ".join(step.words)) for step in steps(command))


def may_write(command: str) -> bool:
    return bool(_WRITES.search(command))
