"""Turn what happened in a session into a digest, whichever agent recorded it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from compile_wiki.core.learning import Role, fingerprint
from compile_wiki.core.text.lines import clip, one_line
from compile_wiki.hook.harmless.edits import doubt_about_edit
from compile_wiki.hook.shared.signature import signature
from compile_wiki.sources import paths
from compile_wiki.sources.commands import MAX_COMMAND, actions, folder_of, kept_of, runs_us
from compile_wiki.sources.digest import PLAN, Digest, Failure, Line
from compile_wiki.sources.errors import describe, error_of, files_named, is_hidden_failure, is_miswritten
from compile_wiki.sources.failures import OpenFailures
from compile_wiki.sources.findings import Change, findings_in
from compile_wiki.sources.hunks import Hunk, changes_in, describe_edit, shows_a_secret
from compile_wiki.sources.passages import PASTED, assistants_passages, persons_passages
from compile_wiki.sources.plans import reasons_in
from compile_wiki.sources.protests import PROTESTED
from compile_wiki.sources.source import Redact
from compile_wiki.sources.tags import without_ours


@dataclass
class State:
    """What one reading leaves in the cursor for the next."""

    at: str
    session: str
    branch: str = ""
    cwd: str = ""
    checkout: str = ""
    failures: list[dict[str, Any]] = field(default_factory=list)


class DigestBuilder(ABC):
    """A source's reader extends this, and calls a method for each thing that a record shows.

    The methods redact what they are given. Only `file_edited`, `command_failed` and `command_passed` take a
    call that is redacted already, for a reader that keeps calls in its cursor until their results arrive.
    """

    def __init__(self, state: State, redact: Redact, root: Path) -> None:
        self.state, self.root, self._redact = state, root, redact
        self.digest = Digest()
        self.lines: dict[str, Line] = {}
        # The ids of what the person and the agent said, in order, which a rewind can take back.
        self.said: list[str] = []
        self.failures: dict[str, Failure] = {}
        self.changed: dict[str, None] = {}
        self.open = OpenFailures(state.failures)
        self.in_subagent = False
        self.count = 0  # Of the ids given to the current record. The reader resets it.

    @abstractmethod
    def record_id(self) -> str:
        """An id for the current record that is the same in every copy of it."""

    def finish(self) -> Digest:
        self.state.failures = self.open.save()
        self.digest.lines = list(self.lines.values())
        self.digest.failures = list(self.failures.values())
        self.digest.session, self.digest.changed_files = self.state.session, list(self.changed)
        return self.digest

    def redact(self, text: str) -> str:
        return self._redact(without_ours(text)) if text else ""

    def move_to(self, session: str, branch: object, cwd: str) -> None:
        state = self.state
        state.session = clip(session, 64) or state.session
        if isinstance(branch, str):
            state.branch = clip(self.redact(branch), 200)
        if cwd := self.redact(cwd)[:1024]:
            state.cwd, state.checkout = cwd, paths.checkout(cwd, self.root, state.checkout)

    def person_said(self, lead: str, text: str) -> list[str]:
        """Returns the ids of the lines that it added."""
        lead = f"{clip(self.redact(lead), 200)} " if lead else ""
        for id in self.open.heard(text):
            self.digest.protested.append(id)
            if id in self.failures:
                self.failures[id] = replace(self.failures[id], doubt=PROTESTED)
        passages = persons_passages(self.redact(text))
        return [
            self.add("user", one.text, PASTED if one.pasted else lead, borrowed=one.borrowed)
            for one in passages
        ]

    def person_answered(self, question: str, answer: str) -> None:
        lead = f'"{clip(self.redact(question), 300)}"='
        for passage in persons_passages(self.redact(answer)):
            self.add("user", f'"{passage.text}"', lead, borrowed=passage.borrowed)

    def person_ran(self, command: str) -> None:
        if not runs_us(command):
            self.open.ran_unseen(self.redact(command))
            self.add("tool", clip(self.redact(command), 200), "(run by the user) $ ")

    def person_rejected(self, tool: str, subject: str, reason: str) -> None:
        lead = one_line(f"rejecting {tool or 'a tool call'} {clip(subject, 120)}")
        self.person_said(f"({lead})", reason)

    def agent_said(self, text: str) -> None:
        if self.in_subagent:
            self.add("assistant", clip(self.redact(text), 400), "(subagent) ")
        else:
            for passage in assistants_passages(self.redact(text)):
                self.add("assistant", passage)

    def plan_approved(self, plan: str) -> None:
        # The id comes from the text, since a client may record one plan in several ways.
        if text := reasons_in(self.redact(plan)):
            self.add("assistant", text, PLAN, id=fingerprint(PLAN, text))

    def agent_edited(self, path: str, old: str, new: str, hunks: list[Hunk]) -> None:
        """`old` is the text that it replaced with `new`."""
        if paths.names_memory(path):
            return
        file = self.redact(path)[:1024]
        if not self.open:  # Only an open failure needs the gist, which takes time to redact.
            self.file_edited(file, "")
            return
        first_change = (hunks[0].removed(), hunks[0].added()) if hunks else (old, new)
        gist = describe_edit(*map(self.redact, first_change))
        if shows_a_secret(gist, file, hunks, self.redact):
            gist = ""
        changes = changes_in(hunks, file, self.redact) if self.open.has_findings else []
        self.file_edited(file, gist, doubt_about_edit(file, old, new), changes)

    def agent_ran(self, command: str, exit_code: int, output: str) -> None:
        if exit_code or is_hidden_failure(command[:MAX_COMMAND], output):
            self.command_failed(kept_of(command, self.redact), output)
        elif self.open:  # Most commands are never needed again, and redaction takes time.
            self.command_passed(kept_of(command, self.redact), output)

    def file_edited(self, path: str, gist: str, doubt: str = "", changes: Sequence[Change] = ()) -> None:
        if file := self.relative(path):
            self.changed[file] = None
            self.open.edited(file, gist, doubt, changes)

    def command_failed(self, command: str, output: str) -> None:
        only_looks = not actions(command)
        if not command or (only_looks and not is_miswritten(command, output)):
            return
        redacted, state = self.redact(output), self.state
        error = error_of(self._without_checkout(redacted))
        if not error:
            return
        files = dict.fromkeys(filter(None, map(self.relative, files_named(redacted)[:30])))
        failure = Failure(
            id=self._next_id(),
            signature=signature(command, output),
            command=self._without_checkout(command),
            error=error,
            at=state.at,
            session=state.session,
            branch=state.branch,
            files=tuple(files)[:5],
        )
        findings = findings_in(redacted, self.relative)
        is_new = only_looks or self.open.failed(failure, folder_of(command, state.cwd), findings)
        if not self.in_subagent:
            self.failures[failure.id] = failure
            if is_new:
                self.add("tool", describe(failure), id=failure.id)

    def command_passed(self, command: str, output: str) -> None:
        branch, folder = self.state.branch, folder_of(command, self.state.cwd)
        for failure in self.open.passed(self._without_checkout(command), output, branch, folder):
            self.failures.pop(failure.first_id, None)
            self.failures[failure.id] = failure
            if not failure.part_of:
                self.add("tool", describe(failure), id=failure.id, verified=True)

    def _without_checkout(self, text: str) -> str:
        top = self.state.checkout
        return text.replace(f"cd {top} && ", "").replace(f"{top}/", "") if len(top) > 1 else text

    def add(
        self, role: Role, text: str, lead: str = "", id: str = "", verified: bool = False, borrowed: str = ""
    ) -> str:
        id, state = id or self._next_id(), self.state
        if text and id not in self.lines:
            self.lines[id] = Line(
                id, role, text, state.at, state.session, state.branch, lead, verified, borrowed
            )
        if role != "tool":  # A command failed or passed even if its turn is rewound.
            self.said.append(id)
        return id

    def relative(self, path: str) -> str:
        return one_line(paths.relative(path, self.state.cwd, self.state.checkout, self.root))

    def _next_id(self) -> str:
        self.count += 1
        return self.record_id() if self.count == 1 else f"{self.record_id()}.{self.count}"
