"""Which steps of a shell command are harmless."""

import re
from collections.abc import Sequence

from compile_wiki.hook.shell.steps import Step

# The harmless kinds of step that change something.
PULL, INSTALL, GENERATOR, FORMATTER, SERVICE = "pull", "install", "generator", "formatter", "service"

_TASK = r"(?:(?:npm|pnpm|yarn|bun|mise|deno|composer)(?: run| task)?|make|just|task|rake|gradlew?|mvnw?) "
_PATHS = r"(?: [\w./*@:,{}\[\]()=-]+)*"
_NAMES = r"(?: [\w.@-]+)*"
_COSMETIC = (
    r"-[qvsx]+|-[jn]\d+|--(?:quiet|silent|verbose|(?:no-)?colou?r|no-progress|no-interaction|no-header|tb"
    r"|reporter|no-pager|console|nocapture)(?:=\S+)?|-count=1|--"
)
# For each kind: the command without its flags, and the flags that it may have.
_SETUP = {
    PULL: (r"git (?:pull|fetch|lfs pull)(?: \w[\w./-]*){0,2}", r"--(?:rebase|ff-only|no-edit|all|tags)"),
    INSTALL: (  # Only of what the project declares.
        r"(?:npm|pnpm|bun|yarn) (?:install|i|ci)|yarn|bundle|uv (?:sync|lock|venv)|venv \S+|poetry lock"
        r"|(?:poetry|pipenv|pdm|bundle|composer|pod|mise|asdf|deno|pre-commit|pixi|git lfs) install"
        r"|(?:uv )?pip3? install(?: (?:\.(?:\[[\w,-]+\])?|[\w./-]+\.txt))+|go mod (?:tidy|download|vendor)"
        r"|cargo fetch|mix deps\.get|dotnet(?: tool)? restore|(?:flutter|dart) pub get|swift package resolve"
        r"|git submodule (?:update|init)|(?:terraform|tofu) init"
        r"|helm dep(?:endency)? (?:build|update)(?: \S+)?"
        rf"|playwright install{_NAMES}|nvm (?:use|install)|corepack enable|(?:source|\.) \S*bin/activate"
        rf"|{_TASK}(?:install|deps)",
        r"-[re]|--(?:frozen(?:-lockfile)?|immutable|locked|dev|all-\w+|(?:extra|group|with)=\w+|init|recursive)",
    ),
    GENERATOR: (
        rf"(?:go|buf|prisma|sqlc|drizzle-kit|gqlgen|xcodegen|wire) gen(?:erate)?{_PATHS}|protoc{_PATHS}"
        rf"|graphql-codegen|composer dump-?autoload|(?:dart|flutter pub) run build_runner build"
        r"|svelte-kit sync"
        rf"|{_TASK}(?:\w+:)?(?:gen|generate|codegen|protos?|build)(?:[:-](?:types|client|api|protos?|schema))?",
        r"-I\S*|--(?:\w+_(?:out|opt)|schema|config)(?:=\S+)?",
    ),
    FORMATTER: (
        r"(?:black|isort|gofmt|gofumpt|goimports|rustfmt|prettier|clang-format|shfmt|ktlint|swiftformat|stylua"
        rf"|pint|php-cs-fixer fix|(?:ruff|biome|dotnet|mix|dart) format"
        r"|(?:go|cargo|terraform|tofu|deno|zig) fmt)"
        rf"{_PATHS}|{_TASK}(?:fmt|format|lint[:-]fix|spotless:?[aA]pply|ktlintFormat)",
        r"-[wilsd]|--(?:write|all)|-recursive",
    ),
    SERVICE: (
        rf"(?:docker|podman)[ -]compose(?: \S+\.ya?ml)? (?:up|start){_NAMES}|(?:docker|podman) start{_NAMES}"
        rf"|(?:brew services|systemctl|colima|minikube|supabase|podman machine) start{_NAMES}"
        r"|service \S+ start|pg_ctl(?: \S+)? start|redis-server(?: yes)?|open Docker",
        r"-[daD]|-f(?= \S+\.ya?ml)|--(?:detach|wait|build|user|daemonize)",
    ),
}
_LINTER_THAT_FIXES = re.compile(r"(?:ruff|eslint|stylelint|biome|golangci-lint|rubocop|\w+ (?:run )?lint)\b")
_FIXES = {"--fix", "--write", "-a"}
_CHECK = re.compile(
    r"(?:pytest|unittest|jest|vitest|mocha|rspec|phpunit|tox|mypy|pyright|tsc|flake8|pylint|eslint|shellcheck"
    rf"|ruff check|golangci-lint run"
    rf"|(?:go|cargo|dotnet|swift|mix|flutter|rails) (?:test|build|vet|check|clippy)){_PATHS}"
    rf"|{_TASK}(?:test|lint|check|typecheck|verify)(?::\w+)?(?: \S*[/.]\S*)*|git (?:add|commit)\b.*"
)
_CHECK_FLAGS = r"-[mAk]|-am|-run|-race|-tags(?:=\S+)?|--(?:noEmit|check|all|workspace)"
_ADDS_PACKAGE = re.compile(
    r"(?:(?:uv )?pip3? install|(?:uv|poetry|pnpm|yarn|bun) add|npm (?:install|i)) (\S+)"
)
_MISSING = re.compile(r"(?i)(?:no module named|cannot find (?:module|package)) ['\"]?([\w@/-]+)")
_PLAIN_VARIABLE = re.compile(r"(?:PYTHONPATH|NODE_PATH|JAVA_HOME|TZ|LANG|LC_ALL|NO_COLOR|PYTHONUTF8)=")
_OTHER_MACHINE = re.compile(r"://(?!(?:\S*@)?(?:localhost|127\.0\.0\.1)\b)\w|prod|\$\(")
_SWITCH = re.compile(
    r"(?i)=[\"']?(?:0|1|true|false|yes|no|on|off)?[\"']?$"
    r"|^[^=]*(?:skip|disable|ignore|allow|force|unsafe|secure|verify|check|confirm|consent)"
)


def doubt_about_step(step: Step, failed: Sequence[Step], error: str) -> str:
    if step.only_looks or any(step.text == old.text for old in failed):
        return ""
    had = {variable for old in failed for variable in old.variables}
    is_plain = not step.does_more and not re.search(r"\b(?:sudo|doas) |\$\(|`| -c ", step.text)
    if is_plain and all(new in had or _is_plain_variable(new, error) for new in step.variables):
        is_rerun = any(step.repeats(old) and not changed_flags(step, old) for old in failed)
        is_check = _CHECK.fullmatch(_without_flags(step)) and _has_only(step, _CHECK_FLAGS)
        is_other_check = is_check and not any(map(step.repeats, failed))
        if is_rerun or is_other_check or not step.words or setup_kind(step, error):
            return ""
    return f"`{step.text[:80]}` is not a kind of step that is known to be harmless"


def setup_kind(step: Step, error: str = "") -> str:
    """The harmless kind of step that changes something, or "" if it is none of them."""
    words = _without_flags(step)
    for kind, (command, flags) in _SETUP.items():
        if re.fullmatch(command, words) and _has_only(step, flags):
            return kind
    if _LINTER_THAT_FIXES.match(step.plain) and step.flags & _FIXES and _has_only(step, "|".join(_FIXES)):
        return FORMATTER
    # The project's code declares a package by importing it.
    added, missing = _ADDS_PACKAGE.fullmatch(words), _MISSING.search(error)
    if added and missing and _has_only(step, "-D|--dev|--save-dev"):
        names = (missing[1].lower(), f"py{missing[1].lower()}", f"python-{missing[1].lower()}")
        if added[1].lower() in names:
            return INSTALL
    return ""


def changed_flags(step: Step, failed: Step) -> set[str]:
    """The flags that only one of the two has, leaving out those that change how the output looks."""
    return {flag for flag in step.flags ^ failed.flags if not re.fullmatch(_COSMETIC, flag)}


def _without_flags(step: Step) -> str:
    return " ".join(word for word in step.plain.split() if not word.startswith("-"))


def _has_only(step: Step, flags: str) -> bool:
    return not re.search(rf" (?!(?:{flags}|{_COSMETIC})(?: |$))-", step.plain)


def _is_plain_variable(variable: str, error: str) -> bool:
    """Whether it gives a value that the error asked for, and is neither a switch nor a server elsewhere."""
    if _PLAIN_VARIABLE.match(variable):
        return True
    is_asked_for = variable.partition("=")[0] in re.findall(r"\w+", error)
    return is_asked_for and not _SWITCH.search(variable) and not _OTHER_MACHINE.search(variable)
