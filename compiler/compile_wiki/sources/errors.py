"""What a command's output says: whether it failed, with which error, and in which files."""

import re

from compile_wiki.core.text.lines import clip
from compile_wiki.hook.shared.causes import broken_rules, causes
from compile_wiki.hook.shared.signature import telling_lines
from compile_wiki.sources.commands import actions
from compile_wiki.sources.digest import ERROR_BREAK, Failure
from compile_wiki.sources.passages import MAX_LINE

_MAX_RULES = 6
_FAILED = re.compile(
    r"\b[1-9]\d* (?:failed|failing|failures?|fail|errors?)\b|\bFAIL(?:ED)?\b|Traceback \(|ERR!"
    r"|^\s*(?:\w*Error|error|ERROR|fatal|panic)\b[:\[ ]|: error\b|command not found"
    r"|\b[1-9]\d* issues?:|^\[\S+\] ERROR\b|^\S+\.\w+:\d+:\d+: (?!warning|note|[WC]: )",
    re.MULTILINE,
)
_SYNTAX_ERROR = re.compile(r": (?:syntax|parse) error")
_CUT_SHORT = re.compile(r"\| ?(?:tail|head|tee|grep)\b")
_FILE = re.compile(r"(?<![\w./\\@:-])(?:[A-Za-z]:)?[\w./\\@-]{1,300}\.[A-Za-z]{1,5}(?=[:(]\d|\", line|::)")


def looks_failed(output: str) -> bool:
    """A pipe to `tail` hides the exit status, so a pass must also look like one."""
    return bool(_FAILED.search(output[-1500:]))


def is_cut_short(command: str) -> bool:
    """Whether a pipe lets only a part of the output through."""
    return bool(_CUT_SHORT.search(command))


def is_hidden_failure(command: str, output: str) -> bool:
    """Whether a check failed behind a pipe, as in `pytest | tail`, whose exit status is that of `tail`."""
    if not is_cut_short(command) or not any(step.is_check for step in actions(command)):
        return False
    return looks_failed(output) or bool(broken_rules(output))


def is_miswritten(command: str, output: str) -> bool:
    """Whether the shell or the program refused the command line itself, as opposed to finding nothing."""
    is_refused = any(cause.startswith(("flag ", "shell ")) for cause in causes(command, output))
    return is_refused or bool(_SYNTAX_ERROR.search(output[:300]))


def error_of(output: str) -> str:
    """The telling part of the output, on one line. Of a linter's report, that is a line for each rule."""
    if rules := list(broken_rules(output).values())[:_MAX_RULES]:
        return ERROR_BREAK.join(clip(line, 200) for line in rules)
    return clip(ERROR_BREAK.join(telling_lines(output)), 300)


def causes_of(command: str, error: str) -> dict[str, str]:
    """The causes of a stored error. They are worked out anew, so those of any release match."""
    return causes(command, error.replace(ERROR_BREAK, "\n"))


def files_named(output: str) -> list[str]:
    """The files that an error points into, as it spells them."""
    return list(dict.fromkeys(_FILE.findall(output)))


def describe(failure: Failure) -> str:
    """The text of its digest line."""
    text = f"$ {clip(failure.command, 200)} → failed: {failure.error}"
    return clip(f"{text} → passed after: {failure.fix}", MAX_LINE) if failure.fix else text
