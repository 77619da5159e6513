"""Tell which edit answered which line of a linter's report, so that each rule gets a fix of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from compile_wiki.core.text.lines import GAP, clip
from compile_wiki.hook.shared.causes import reports

_MAX_FINDINGS = 30


class Change(NamedTuple):
    """Adjacent lines that an edit replaced. `line` is the number of the first, before the edit."""

    line: int
    removed: int
    added: int
    gist: str  # "" if it cannot be shown whole.


@dataclass
class Finding:
    """One place where a rule is broken."""

    rule: str
    text: str
    file: str
    line: int  # It follows the edits above it.
    size: int = 1  # In lines. Once it is edited, those that took its place.
    is_edited: bool = False
    fix: str = ""
    is_settled: bool = False  # The linter ran again without reporting it, so later edits are not its fix.

    def is_touched_by(self, change: Change) -> bool:
        """Whether the change replaces it, or adds lines right beside it."""
        if not change.removed:
            return self.line <= change.line <= self.line + self.size
        return change.line < self.line + max(self.size, 1) and self.line < change.line + change.removed

    def rule_out(self) -> None:
        """No edit can be said to be its fix."""
        self.is_edited, self.fix = True, ""


def findings_in(output: str, relative: Callable[[str], str]) -> list[Finding]:
    found = []
    for rule, text, place in reports(output)[:_MAX_FINDINGS]:
        path, _, line = place.rpartition(":")
        if line.isdecimal() and len(line) < 9 and (file := relative(path)):
            found.append(Finding(rule, clip(text, 200), file, int(line)))
    return found


def guess_change(findings: Sequence[Finding], file: str, gist: str) -> list[Change]:
    """For an edit whose place was not recorded: in a file that breaks only one rule, it is for that rule."""
    here = [finding for finding in findings if finding.file == file]
    if len({finding.rule for finding in here}) != 1 or GAP in gist:
        return []
    return [Change(here[0].line, 1, 1, gist)]


def follow_edit(findings: list[Finding], file: str, changes: Sequence[Change], doubt: str) -> None:
    """A finding's fix is the one harmless change that was made to its line."""
    findings = [finding for finding in findings if not finding.is_settled]
    here = [finding for finding in findings if finding.file == file]
    is_aimed = any(finding.is_touched_by(change) for finding in here for change in changes)
    # A doubtful edit may turn a rule off for a whole file or in the settings. An unplaced one may be the fix.
    if not changes or (doubt and not is_aimed):
        for finding in here or findings:
            finding.rule_out()
    for finding in here:
        own = [change for change in changes if finding.is_touched_by(change)]
        above = [change for change in changes if change.line <= finding.line and change not in own]
        if len(own) == 1 and own[0].gist and not (doubt or finding.is_edited):
            finding.is_edited, finding.fix = True, f"Edit {file} ({own[0].gist})."
            finding.line, finding.size = min(finding.line, own[0].line), own[0].added + (not own[0].removed)
        elif own:
            finding.rule_out()
        finding.line += sum(change.added - change.removed for change in above)


def follow_rerun(findings: list[Finding], still_there: Sequence[Finding], is_whole: bool) -> None:
    """The linter failed again, in another way. `is_whole` says that no pipe cut its report short."""
    unfixed = {(finding.rule, finding.file) for finding in still_there}
    for finding in findings:
        if not finding.fix or (finding.rule, finding.file) in unfixed:
            finding.rule_out()
        elif still_there and is_whole:
            finding.is_settled = True


def examples(findings: Sequence[Finding]) -> list[Finding]:
    """For each rule, the first finding that has a fix."""
    first: dict[str, Finding] = {}
    for finding in findings:
        if finding.fix:
            first.setdefault(finding.rule, finding)
    return list(first.values())
