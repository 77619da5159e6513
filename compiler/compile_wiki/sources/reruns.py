"""Whether a command tries again what had failed. `ran` are its steps, and `failed` those of the failure."""

import re
from collections.abc import Sequence

from compile_wiki.hook.harmless.commands import (
    FORMATTER,
    changed_flags,
    setup_kind,
)
from compile_wiki.hook.shell.steps import Step

_RUNS_LESS = re.compile(
    r"--?(?:dry-?run|collect-only|co|list\w*|lf|last-failed|filter|run|skip|short|deselect|ignore|exclude|only\w*"
    r"|grep|testNamePattern|tests|changed|new(?:-from-rev)?|no-run|lib)(?:=|$)"
)


def reruns(ran: Sequence[Step], failed: Sequence[Step]) -> bool:
    """Whether every failed step ran again. Any step of a chain may have been the one that failed."""
    programs = [old for old in failed if old.words]
    return bool(programs) and all(any(new.repeats(old) for new in ran) for old in programs)


def checks_again(ran: Sequence[Step], failed: Sequence[Step], error: str) -> bool:
    """Whether the same check ran: not a part of it, and not the formatter whose check had failed."""
    for step in ran:
        for old in filter(step.repeats, failed):
            flags = changed_flags(step, old)
            runs_less = any(map(_RUNS_LESS.match, flags & step.flags))
            if runs_less or (flags and setup_kind(step) == FORMATTER):
                return reruns([other for other in ran if other != step], failed)
    return reruns(ran, failed) or supplies_variable(ran, failed, error)


def supplies_variable(ran: Sequence[Step], failed: Sequence[Step], error: str) -> bool:
    """Whether a one-off script failed for want of a variable, and a real check passed when given it."""
    had = {variable for step in failed for variable in step.variables}
    names = {new.partition("=")[0] for step in ran for new in step.variables if new not in had}
    is_probe = all(step.is_throwaway for step in failed)
    is_asked_for = not names.isdisjoint(re.findall(r"[A-Z][A-Z\d_]{3,}", error))
    return is_probe and is_asked_for and any(step.is_check for step in ran)


def up_to_rerun(ran: Sequence[Step], failed: Sequence[Step]) -> Sequence[Step]:
    """Without the steps that follow the last one that had failed."""
    repeats = [n for n, step in enumerate(ran) if not step.is_cd and any(map(step.repeats, failed))]
    return ran[: repeats[-1] + 1] if repeats else ran
