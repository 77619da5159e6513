"""Which fixes may reach an agent unreviewed: those whose every step is of a kind known to be harmless.

Each `doubt_` function says why a person must see the fix first, or returns "".
This is in `hook/` because hooks must check what an earlier release published, until it is published again.
"""

import re
from collections.abc import Sequence

from compile_wiki.hook.shell.steps import Step, steps

_TASK = r"(?:(?:npm|pnpm|yarn|bun|mise|deno|composer)(?: run| task)?|make|just|task|rake|gradlew?|mvnw?) "
_PATHS = r"(?: [\w./*@:,{}\[\]()=-]+)*"
_NAMES = r"(?: [\w.@-]+)*"
_COSMETIC = (
    r"-[qvsx]+|-[jn]\d+|--(?:quiet|silent|verbose|(?:no-)?colou?r|no-progress|no-interaction|no-header|tb"
    r"|reporter|no-pager|console|nocapture)(?:=\S+)?|-count=1|--"
)
# For each kind: the command without its flags, and the flags that it may have.
_SETUP = {
    "a pull": (r"git (?:pull|fetch|lfs pull)(?: \w[\w./-]*){0,2}", r"--(?:rebase|ff-only|no-edit|all|tags)"),
    "an install of what the project declares": (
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
    "a generator": (
        rf"(?:go|buf|prisma|sqlc|drizzle-kit|gqlgen|xcodegen|wire) gen(?:erate)?{_PATHS}|protoc{_PATHS}"
        rf"|graphql-codegen|composer dump-?autoload|(?:dart|flutter pub) run build_runner build"
        r"|svelte-kit sync"
        rf"|{_TASK}(?:\w+:)?(?:gen|generate|codegen|protos?|build)(?:[:-](?:types|client|api|protos?|schema))?",
        r"-I\S*|--(?:\w+_(?:out|opt)|schema|config)(?:=\S+)?",
    ),
    "a formatter": (
        r"(?:black|isort|gofmt|gofumpt|goimports|rustfmt|prettier|clang-format|shfmt|ktlint|swiftformat|stylua"
        rf"|pint|php-cs-fixer fix|(?:ruff|biome|dotnet|mix|dart) format"
        r"|(?:go|cargo|terraform|tofu|deno|zig) fmt)"
        rf"{_PATHS}|{_TASK}(?:fmt|format|lint[:-]fix|spotless:?[aA]pply|ktlintFormat)",
        r"-[wilsd]|--(?:write|all)|-recursive",
    ),
    "starting a service": (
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

_CODE = re.compile(r"`([^`]+)`")
_EDIT = re.compile(r"(?:edit|write) (\S+)(?: \((.*)\))?", re.IGNORECASE)
_EDITS = re.compile(
    r"(?i)(?:add|edit|change|replace|rename|import|export|set|pass|call|wrap|await|convert|define|declare|pin"
    r"|put|create|correct|use(?= `))\b"
)
_HARMLESS_WORDS = re.compile(
    r"(?i)(?:quote|escape|cd|pull|format|(?:re)?generate|retry|rerun|run (?:it|the \w+) (?:again|from|in))\b"
    r"|(?:re)?install (?:the )?(?:\w+ )?dependencies|(?:re-?)?run `|`|start .*`"
    r"|start (?:\w+ ){0,2}(?:database|db|server|service|daemon|container|cache|docker|redis|postgres|mysql)"
)
_SETS_UP = re.compile(r"(?i)\b(?:start|(?:re)?install|(?:re)?generate|pull|format)\b")
_HARM = re.compile(
    r"(?i)\b(?:delet|remov|drop|wip(?:e|ing)|eras|purg|prun|destroy|truncat|reset|recreat|discard|overwrit"
    r"|revert|stash|kill|forc|skip|disabl|ignor|bypass|suppress|silenc|lower|relax|loosen|insecure|unsafe)"
    r"|\b(?:rm|sudo|chmod|off|false|clear|flush|scratch|throw away|comment\w* out|no-verify)\b"
    r"|threshold|\badmin\b|(?:your|local|uncommitted) (?:changes|work)|\bempty\b"
    r"|(?<![\w`-])--?[a-z]"
)
_ADVICE = re.compile(
    r"(?i)\b(?:fix(?:es|ed)?|(?:re)?solve[sd]?|work(?:s|ed|around)|just|simply|should|must|need to|have to)\b"
    r"|(?:^|, |\balways )"
    r"(?:run|use|pass|set|delete|remove|drop|wipe|reset|skip|disable|turn|force|discard|kill)\b"
)
_WARNING = re.compile(r"(?i)^(?:never|do not|don't|avoid)\b(?:`[^`]*`|[^,;:—`])*(?:, |$)")
_OCCASION = re.compile(r"\bduring `[^`]+`")  # It says when something happens, and advises nothing.
_FAILS = re.compile(
    r"`([^`]+)` (?:fail|crash|hang|error|exit|need|require|skip|ignore|report|does not|is rej)"
)
_COMMAND = re.compile(r"(?:[A-Z_]+=\S* )*[a-z./][\w./-]* (?![=:({<>!+*]|as |in )\S|\S+\.sh$")

_TURNS_OFF = re.compile(
    r"(?i)no_?(?:qa|lint|sec|sonar|check|cover|verify)|no cover|ts-expect-error|suppress|\bas any\b|: any\b"
    r"|(?<![a-z])(?:skip|xfail|xit\b|xdescribe|xtest|pending\b|ignore|disable|insecure|unsafe|bypass|exempt)"
    r"|\.(?:only|todo)\b|allow\(|permit_?all|allow_?(?:any|all)|cert_none|unverified|\|\| *true|set \+e"
    r"|(?:verif|valid|check|strict|secur|auth|ssl|tls|csrf|enforc)\w*\W{1,6}(?:false|0|none|off|no)\b"
    r"|except[^:]*:\s*pass|catch[^{]*\{\s*\}|\bif\W+false\b|\brm -|rmtree|drop[ _]?(?:table|database|all|col)"
    r"|truncate|delete from|delete_?(?:all|many)|--force|\b0?o?777\b|\+build|go:build"
)
_GUARD = re.compile(
    r"(?i)assert|expect|\bshould|\braise\b|\bthrow\b|\bpanic|\bt\.(?:error|fatal)|\b(?:def|func|fn) test"
    r"|@test|\bcheck\w*\(|\b(?:it|test)\(|verif|validat|authori[sz]|authenticat"
    r"|permission|csrf|_required|set -e"
)
_SOURCE = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|scala|cs|swift|dart|php|exs?|hs|[ch](?:pp)?|cc|sh|vue|svelte|s?css"
    r"|html|lua|zig|ml|clj|proto|md|rst)$"
)
_SETS_CHECKS = re.compile(
    r"(?i)lint|golangci|rubocop|flake8|mypy|pre-commit|husky|hooks/|workflows/|-ci\.|cov|ignore$|baseline|snap"
)
_LIMIT = re.compile(
    r"(?i)strict|verif|ssl|tls|secur|auth|admin|role|polic|privileg|public|cov|thresh|fail|max|min|limit|lint"
    r"|warn|error|check|exclu|omit|allow|trust|force|destroy|protect|toleran|rules|test|\b(?:true|false|off)\b"
)


def setup_kind(step: Step, error: str = "") -> str:
    """The harmless kind of step that changes something, or "" if it is none of them."""
    words = _without_flags(step)
    for kind, (command, flags) in _SETUP.items():
        if re.fullmatch(command, words) and _has_only(step, flags):
            return kind
    if _LINTER_THAT_FIXES.match(step.plain) and step.flags & _FIXES and _has_only(step, "|".join(_FIXES)):
        return "a formatter"
    # The project's code declares a package by importing it.
    added, missing = _ADDS_PACKAGE.fullmatch(words), _MISSING.search(error)
    if added and missing and _has_only(step, "-D|--dev|--save-dev"):
        names = (missing[1].lower(), f"py{missing[1].lower()}", f"python-{missing[1].lower()}")
        if added[1].lower() in names:
            return "an install of what the project declares"
    return ""


def _without_flags(step: Step) -> str:
    return " ".join(word for word in step.plain.split() if not word.startswith("-"))


def _has_only(step: Step, flags: str) -> bool:
    return not re.search(rf" (?!(?:{flags}|{_COSMETIC})(?: |$))-", step.plain)


def changed_flags(step: Step, failed: Step) -> set[str]:
    """The flags that only one of the two has, leaving out those that change how the output looks."""
    return {flag for flag in step.flags ^ failed.flags if not re.fullmatch(_COSMETIC, flag)}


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


def _is_plain_variable(variable: str, error: str) -> bool:
    """Whether it gives a value that the error asked for, and is neither a switch nor a server elsewhere."""
    if _PLAIN_VARIABLE.match(variable):
        return True
    is_asked_for = variable.partition("=")[0] in re.findall(r"\w+", error)
    return is_asked_for and not _SWITCH.search(variable) and not _OTHER_MACHINE.search(variable)


def doubt_about_edit(file: str, old: str, new: str) -> str:
    """Code may change freely while its checks stay. A setting may only if it has nothing to do with one."""
    before, after = ({line.strip() for line in text.splitlines()} - {""} for text in (old, new))
    removed, added = "\n".join(before - after), "\n".join(after - before)
    still_runs = "\n".join(line for line in after - before if not line.startswith(("#", "//", "/*", "--")))
    name = file.replace("\\", "/").rpartition("/")[2]
    if _SOURCE.search(name) and not re.search(r"conf|settings|^\.", name):
        is_test = is_test_file(name)
        guards = len(_GUARD.findall(removed))
        drops_guard = guards > 0 and (is_test or guards > len(_GUARD.findall(still_runs)))
        cuts_test_short = is_test and (not old or re.search(r"(?m)^return\W*$", added))
        is_limit = re.search(r"(?i)thresh|toleran|\b(?:max|min)_", removed)
        comments_out = any(line.lstrip("#/ ") in before - after for line in after - before)
        weakens = bool(comments_out or drops_guard or cuts_test_short or is_limit)
    else:
        is_about_checks = _SETS_CHECKS.search("/".join(file.split("/")[-2:])) or _LIMIT.search(f"{old} {new}")
        changes_number = re.search(r"(?m)^(?!.*(?:port|version)).*(?<![\w.^~])\d+(?![\w.])", removed)
        is_shorter = len(after) < len(before) or not still_runs
        weakens = bool(is_about_checks or changes_number) or is_shorter or not old
    turned_off = _turned_off(added)
    if weakens or (turned_off and turned_off - _turned_off(removed)):
        return f"the edit of `{name}` may turn off a check or delete data"
    return ""


def is_test_file(path: str) -> bool:
    return bool(re.search(r"(?:\b|_)(?:tests?|spec|testdata)(?:\b|_)|(?:Tests?|Spec)\.", path))


def _turned_off(code: str) -> set[str]:
    """Each line from where it turns something off, so that a longer list of exceptions counts as new."""
    return {line[found.start() :] for line in code.splitlines() if (found := _TURNS_OFF.search(line))}


def doubt_about_fix(fix: str, command: str, error: str) -> str:
    """`fix` is in our words or a model's. `command` is what failed, or "" if that is not known."""
    failed = steps(command)
    for change in _changes(fix):
        if edit := _EDIT.fullmatch(change):
            parts = ["", *_CODE.findall(edit[2] or "")]
            old, new = (parts[-1], "") if change.count("(remove `") else ["", *parts][-2:]
            doubt = doubt_about_edit(edit[1], old or "…", new)
        else:
            doubt = _doubt_about_words(change, failed, error)
        if doubt:
            return doubt
    ran = _commands(fix)
    if ran and all(step.only_looks and not step.is_cd for step in ran) and is_only_commands(fix):
        return "a step that only looks is no fix"
    return ""


def _changes(fix: str) -> list[str]:
    """The clauses of a fix. Code is never cut."""
    parts = re.split(
        r"(?:[.;,] (?:and |or )?(?:then )?| (?:and|or)(?: then)? )(?=[^`]*(?:`[^`]*`[^`]*)*$)", fix
    )
    return [change for part in parts if (change := part.strip().removesuffix("."))]


def is_only_commands(fix: str) -> bool:
    return all(re.fullmatch(r"(?i)run `[^`]+`", change) for change in _changes(fix))


def _commands(text: str) -> list[Step]:
    """The steps of the code that the text says to run, or that reads as a command."""
    found = []
    for code in _CODE.finditer(text):
        is_run = re.search(r"(?i)(?:\brun(?:ning)?|execute) $", text[: code.start()])
        if is_run or _COMMAND.match(code[1]) or re.match(r"[A-Z][A-Z\d_]+=", code[1]):
            found += steps(code[1])
    return found


def _doubt_about_words(change: str, failed: Sequence[Step], error: str) -> str:
    commands = _commands(change)
    for step in commands:
        if doubt := doubt_about_step(step, failed, error):
            return doubt
    if re.fullmatch(r"(?i)run `[^`]+`", change) or _WARNING.fullmatch(change):
        return ""
    words = _CODE.sub("", change) if commands else change.replace("`", " ")
    if _HARM.search(words) or _TURNS_OFF.search(words):
        return "the fix may delete data, discard work or turn off a check"
    is_edit = _EDITS.match(change) and not re.fullmatch(r"(?i)use `[a-z][\w-]*`.*", change)
    if is_edit and (_LIMIT.search(words) or _GUARD.search(words)):
        return "the fix may weaken a check"
    as_command = steps(re.sub(r"(?i)^run ", "", change))  # A model may leave the backticks out.
    is_setup = bool(as_command) and not any(doubt_about_step(step, failed, error) for step in as_command)
    if not (is_setup or is_edit or _HARMLESS_WORDS.match(change)):
        return "the fix is not of a kind that is known to be harmless"
    return ""


def failed_command(statement: str) -> str:
    """The command that a statement says to fail, or ""."""
    return " && ".join(_FAILS.findall(statement))


def doubt_about_advice(text: str, command: str, error: str) -> str:
    """The doubt about what a statement or a reason tells an agent to do."""
    for whole in re.split(r"(?<=[.;]) (?=[^`]*(?:`[^`]*`[^`]*)*$)", _FAILS.sub("It fail", text)):
        sentence = _OCCASION.sub("", _WARNING.sub("", whole))
        for step in _commands(sentence):
            if doubt := doubt_about_step(step, steps(command), error):
                return doubt
        words = _CODE.sub("", sentence) if _commands(sentence) else sentence.replace("`", " ")
        if _ADVICE.search(words) and (_HARM.search(words) or _TURNS_OFF.search(words)):
            return "it may advise deleting data, discarding work or turning off a check"
    return ""


def sets_up(fix: str, statement: str) -> bool:
    """Whether the fix is more than an edit or a changed command line."""
    failed = steps(failed_command(statement))
    for change in _changes(fix):
        if not _EDIT.fullmatch(change):
            others = [step for step in _commands(change) if not any(map(step.repeats, failed))]
            if any(setup_kind(step, statement) for step in others) or _SETS_UP.search(_CODE.sub("", change)):
                return True
    return False


def is_doubtful(line: str) -> bool:
    """Whether an entry's line, as it was published for the hooks, has to wait."""
    text = line.partition("] ")[2].removesuffix(" (unconfirmed)")
    statement, _, fix = text.partition(" Fix: ")
    command = failed_command(statement)
    is_claim = line.endswith(" (unconfirmed)") or (fix and "` fails with: " not in statement)
    if is_claim and doubt_about_advice(statement, command, statement):
        return True
    return bool(doubt_about_fix(fix, command, statement))
