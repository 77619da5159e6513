"""Follow each failed command until a change makes it pass."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from compile_wiki.hook.shell.steps import Step
from compile_wiki.sources import proof
from compile_wiki.sources.commands import actions
from compile_wiki.sources.digest import Failure
from compile_wiki.sources.errors import is_cut_short, looks_failed
from compile_wiki.sources.findings import Change, Finding, follow_rerun
from compile_wiki.sources.open_failure import OpenFailure
from compile_wiki.sources.protests import PROTESTED, is_protest, subjects
from compile_wiki.sources.reruns import checks_again, reruns

_MAX_OPEN = 8
_PATIENCE = 25  # Commands and edits. A pass that comes later than this proves nothing about any of them.
_PROTEST_REACH = 10  # Commands and edits. A protest that comes later is about something else.


@dataclass
class _Fixed:
    """A fix that the user has yet to react to."""

    id: str
    subjects: list[str]
    age: int = 0


class OpenFailures:
    """The failures that have no fix yet. Give it redacted text only, since it is saved in the cursor."""

    def __init__(self, saved: list[dict[str, Any]]) -> None:
        self._open = [OpenFailure.restored(entry) for entry in saved if "failure" in entry]
        self._fixed = [_Fixed(**entry) for entry in saved if "failure" not in entry]

    def __bool__(self) -> bool:
        return bool(self._open)

    @property
    def has_findings(self) -> bool:
        return any(entry.findings for entry in self._open)

    def save(self) -> list[dict[str, Any]]:
        return [asdict(entry) for entry in self._open] + [asdict(fixed) for fixed in self._fixed]

    def failed(self, failure: Failure, folder: str, findings: list[Finding]) -> bool:
        """Note a failure. Returns False if it only repeats one that is still open."""
        self._grow_older()
        ran = actions(failure.command)
        if any(step.swaps_code for step in ran):
            self._open = []
            return True
        self._note_doubts(ran[:-1])  # The steps before the last may have done their work.
        for entry in self._open:
            earlier = entry.failure
            if not reruns(ran, entry.failed_steps):
                continue
            if (earlier.signature or earlier.error) == (failure.signature or failure.error):
                # What was tried did not help. If the error's words changed, its edits may have, in part.
                edits = entry.edits if earlier.error != failure.error else 0
                tried = list(dict.fromkeys(entry.tried + entry.edited))
                self._open[self._open.index(entry)] = OpenFailure(
                    earlier, folder=entry.folder, edits=edits, findings=findings, tried=tried
                )
                return False
            entry.moved_on = bool(entry.changes)
            if {old.rule for old in entry.findings} & {new.rule for new in findings}:
                entry.doubt = entry.doubt or "the rule was still broken after this fix"
            follow_rerun(entry.findings, findings, is_whole=not is_cut_short(failure.command))
        self._open = [*self._open, OpenFailure(failure, folder=folder, findings=findings)][-_MAX_OPEN:]
        return True

    def edited(self, file: str, gist: str, doubt: str, changes: Sequence[Change]) -> None:
        self._grow_older()
        for entry in self._open:
            entry.note_edit(file, gist, doubt, changes)

    def ran_unseen(self, command: str) -> None:
        """Note a command whose outcome is not known. It is no fix, but it may spoil one."""
        if any(step.swaps_code for step in actions(command)):
            self._open = []
        self._note_doubts(actions(command))
        for entry in self._open:
            entry.is_interrupted |= any(not step.is_check for step in actions(command))

    def passed(self, command: str, output: str, branch: str, folder: str) -> list[Failure]:
        """The failures that this command shows to be fixed, each with its fix."""
        ran = actions(command)
        if not ran:
            return []
        if looks_failed(output) or any(step.swaps_code for step in ran):
            self.ran_unseen(command)
            return []
        self._grow_older()
        self._open = [entry for entry in self._open if entry.failure.branch == branch]
        fixed = []
        for entry in list(self._open):
            failed = entry.failed_steps
            if not checks_again(ran, failed, entry.failure.error):
                entry.note_doubts(ran)
                entry.note_setup(ran, output)
            elif proof.hides_status(command, failed) and proof.fails_as_before(entry.failure, output):
                entry.note_doubts(ran)
            elif not proof.hides_outcome(command, output) and entry.is_right_place(folder):
                self._open.remove(entry)
                fixed += entry.fixed_by(command, output)
        fixed = [failure for failure in fixed if failure.fix]
        self._fixed = [*self._fixed, *(_Fixed(one.id, subjects(one.fix)) for one in fixed)]
        return fixed

    def heard(self, message: str) -> list[str]:
        """Note what the user said. Returns the ids of the fixed failures that it objects to."""
        for entry in self._open:
            entry.is_interrupted = True
            if entry.changes and is_protest(message, subjects(" ".join(entry.changes))):
                entry.doubt, entry.findings = PROTESTED, []
        fixed, self._fixed = self._fixed, []
        return [one.id for one in fixed if is_protest(message, one.subjects)]

    def _note_doubts(self, ran: Sequence[Step]) -> None:
        for entry in self._open:
            entry.note_doubts(ran)

    def _grow_older(self) -> None:
        for entry in self._open:
            entry.age += 1
        for fixed in self._fixed:
            fixed.age += 1
        self._open = [entry for entry in self._open if entry.age <= _PATIENCE]
        self._fixed = [entry for entry in self._fixed if entry.age <= _PROTEST_REACH]
