"""The steps of a shell command, and whether two steps try the same thing."""

import re
from dataclasses import dataclass
from functools import cached_property

from compile_wiki.hook.shell import outline
from compile_wiki.hook.shell.launchers import is_assignment

_LAUNCHER = re.compile(
    r"(?:(?:uv|poetry|pipenv|pdm|hatch) run|(?:npm|pnpm|yarn|mise|bundle) exec(?: --)?"
    r"|npx|bunx|uvx|sudo|time|env|timeout \d+\w?|python[\d.]* -m) "
)
_BEFORE_PROGRAM = ("export", "if", "then", "else", "while", "until", "do", "!")
_LOOKS = re.compile(
    r"(?:ls|ll|dir|cat|head|tail|less|wc|grep|egrep|rg|ag|find|fd|tree|stat|file|which|where|type|command -v"
    r"|test|\[\[?|diff|cmp|echo|printf|pwd|cd|pushd|popd|sleep|true|false|ps|pgrep|lsof|du|df|awk|jq|yq|sort"
    r"|uniq|cut|tr|nl|xxd|od|dig|nslookup|ping|ss|netstat|uname|whoami|id|pg_isready|sed"
    r"|printenv|date|for|done|fi|(?:Get|Select|Test)-\w+|Set-Location"
    r"|git (?:status|diff|log|show|blame|grep|ls-\w+|rev-\w+|merge-base|check-ignore|remote -v"
    r"|stash (?:list|show)|worktree list|branch(?: -[avr]+| --show-current| --list)*$)"
    r"|gh \w+ (?:view|list|checks|diff|status|watch)"
    r"|(?:docker(?:[ -]compose)?|podman|kubectl) (?:ps|logs|images|inspect|info|get|describe)"
    r"|(?:go|npm|pnpm|yarn|pip3?|uv pip|mise|brew|cargo) (?:list|ls|show|doc|why|tree|info|which|freeze)"
    r"|\S+(?: [\w-]+)? (?:--version|--help)|\S+ (?:version|help|-V$|-h$))(?: |$)"
)
# What makes a program that only looks do more.
_ACTS = re.compile(
    r"^(?:sed|yq)\b.* (?:-[a-zA-Z]*i|--in-?place)|^(?:find|fd) .*(?:-delete|-exec|-ok| -[xX]\b)"
    r"|^awk .*system\(|^sort .*-o|^\S+ version [a-z\d]|\$\((?!pwd|git rev-parse|which|go env|date|seq)"
)
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_WRITES = re.compile(r">(?![>&]|\s*(?:/dev/null|\$null|/tmp/))")
_CHECK = re.compile(
    r"\b(?:(?!latest)\w*tests?|specs?|jest|mocha|rspec|phpunit|tox|nox|\w*lint|ruff|flake8|mypy|pyright|ty|tsc|clippy"
    r"|vet|biome|prettier|black|fmt|format|\w*check|verify|build|compile|make|gcc|javac|rustc|pre-commit)\b"
)
_GIT_OPTIONS = re.compile(r"^git(?: -[Cc] \S+| --[\w-]+(?:=\S+)?)+(?= \w)")
_SWAPS_CODE = re.compile(
    r"(?:git (?:stash|checkout|switch|reset|restore|bisect)|gh pr checkout|jj (?:new|edit)|hg (?:shelve|up))"
)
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
    """One program in a command line."""

    text: str  # Without its redirections and pipes, unless they change something.
    variables: tuple[str, ...]  # Set for it, as NAME=value.
    words: tuple[str, ...]  # The program's name and arguments, without any launcher such as `uv run`.
    # Its output goes to a file or to a program that does more than look, or a word hides further steps.
    does_more: bool = False

    @cached_property
    def plain(self) -> str:
        """Its words without quotes, and without git's own options."""
        return _GIT_OPTIONS.sub("git", " ".join(map(_unquoted, self.words)))

    @property
    def only_looks(self) -> bool:
        if self.does_more:
            return False
        if not self.words:
            return not self.variables
        return bool(_LOOKS.match(self.plain)) and not _ACTS.search(self.plain)

    @property
    def is_cd(self) -> bool:
        return self.words[:1] == ("cd",)

    @property
    def swaps_code(self) -> bool:
        """Whether it puts other code in the working tree, as a stash or a checkout does."""
        return bool(_SWAPS_CODE.match(self.plain)) and not self.only_looks

    @property
    def is_throwaway(self) -> bool:
        """Whether it runs a script that was written on the spot, as `python -c` or a here-document does."""
        if self.words[-1:] == (outline.HERE_DOCUMENT,):
            return True
        return len(self.words) > 1 and self.words[1] in ("-c", "-e", outline.HERE_DOCUMENT)

    @property
    def is_check(self) -> bool:
        """Whether it seems to run tests, a linter or a compiler."""
        return bool(_CHECK.search(" ".join(self.words[:3])))

    @property
    def flags(self) -> set[str]:
        return {_unquoted(word) for word in self.words[1:] if word.startswith("-")}

    def repeats(self, other: "Step") -> bool:
        """Whether it does the other's job, perhaps with other options or an interchangeable program."""
        if not (self.words and other.words):
            return False
        same_program = self.words[0] == other.words[0] or interchangeable(self.words[0], other.words[0])
        return same_program and self._operands() == other._operands()

    def _operands(self) -> list[str]:
        return [_unquoted(word) for word in self.words[1:] if not word.startswith("-") and word != "run"]


def steps(command: str) -> list[Step]:
    found = []
    for typed in outline.split(command):
        if _does_more(typed):
            text = " ".join(typed.words + typed.rest)
            found.append(Step(text, *_variables_and_words(typed.words), does_more=True))
        elif typed.words:
            found.append(_step(typed.words))
    return found


def _does_more(typed: outline.TypedStep) -> bool:
    if typed.hides_steps or _WRITES.search(_QUOTED.sub("", " ".join(typed.words + typed.rest))):
        return True
    piped_to = [_step(part.split()) for part in _QUOTED.sub("", " ".join(typed.rest)).split("|")[1:]]
    return any(not step.only_looks and not step.plain.startswith("tee /tmp/") for step in piped_to)


def _step(words: list[str]) -> Step:
    return Step(" ".join(words), *_variables_and_words(words))


def _variables_and_words(words: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A step's variables, and its program and arguments: `A=1 uv run bin/x -q` has `A=1` and `x -q`."""
    variables = []
    while words:
        if is_assignment(words[0]):
            variables.append(words[0])
            words = words[1:]
        elif words[0] in _BEFORE_PROGRAM:
            words = words[1:]
        else:
            words = [words[0].strip("\"'(").rpartition("/")[2], *words[1:]]
            launcher = _LAUNCHER.match(" ".join(words[:4]))
            if not launcher:
                break
            words = words[launcher[0].count(" ") :]
    return tuple(variables), tuple(words)


def _unquoted(word: str) -> str:
    return word.replace('"', "").replace("'", "").replace("\\", "")


def interchangeable(program: str, other: str) -> bool:
    return program != other and any({program, other} <= group for group in _ALTERNATIVES)
