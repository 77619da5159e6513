"""Which fixes and pieces of advice are harmless, given only their words."""

import re
from collections.abc import Sequence

from compile_wiki.hook.harmless.commands import PULL, doubt_about_step, setup_kind
from compile_wiki.hook.harmless.edits import ABOUT_A_CHECK, CODE_THAT_CHECKS, TURNS_OFF, doubt_about_edit
from compile_wiki.hook.shell.steps import Step, steps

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
_SETS_UP = re.compile(r"(?i)\b(?:start|(?:re)?install|(?:re)?generate|format)\b")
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
    if _HARM.search(words) or TURNS_OFF.search(words):
        return "the fix may delete data, discard work or turn off a check"
    is_edit = _EDITS.match(change) and not re.fullmatch(r"(?i)use `[a-z][\w-]*`.*", change)
    if is_edit and (ABOUT_A_CHECK.search(words) or CODE_THAT_CHECKS.search(words)):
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
        if _ADVICE.search(words) and (_HARM.search(words) or TURNS_OFF.search(words)):
            return "it may advise deleting data, discarding work or turning off a check"
    return ""


def sets_up(fix: str, statement: str) -> bool:
    """Whether the fix is worth knowing ahead of its error. An edit, a changed command or a pull is not."""
    failed = steps(failed_command(statement))
    for change in _changes(fix):
        if not _EDIT.fullmatch(change):
            others = [step for step in _commands(change) if not any(map(step.repeats, failed))]
            kinds = {setup_kind(step, statement) for step in others}
            if kinds - {"", PULL} or _SETS_UP.search(_CODE.sub("", change)):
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
