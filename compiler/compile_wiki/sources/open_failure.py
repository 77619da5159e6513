"""One failure that has no fix yet: what has changed since, and the fix that this makes at a pass."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from compile_wiki.core.text.lines import clip
from compile_wiki.hook.harmless.commands import doubt_about_step, setup_kind
from compile_wiki.hook.shell.steps import Step, steps
from compile_wiki.sources import proof
from compile_wiki.sources.commands import actions
from compile_wiki.sources.digest import Failure
from compile_wiki.sources.errors import describe
from compile_wiki.sources.findings import Change, Finding, examples, follow_edit, guess_change
from compile_wiki.sources.reruns import supplies_variable, up_to_rerun

_MAX_CHANGES = 4
_SETUP_FILE = re.compile(
    r"(?:^|/)(?:\.[^/]+|Dockerfile|Makefile|Gemfile|go\.mod|package\.json|requirements[^/]*|[^/]*config[^/]*"
    r"|conftest\.py|[^/]+\.(?:toml|ya?ml|ini|cfg|gradle))$"
)
_FORMATS = re.compile(r"--fix|--write|fmt\b|\bformat\b|`sed -i")
_CHANGES_FILES = re.compile(rf"{_FORMATS.pattern}|\b(?:build|install|add|generate|migrate|up|start)\b")
_HOUSEKEEPING = re.compile(r"git (?:add|commit|push|stash)\b|gh ")
_PROSE_FILE = re.compile(r"\.(?:md|rst|adoc)$")
_WRONG_FOLDER = re.compile(
    r"(?i)no such file|not found|(?:cannot|can't|could not|couldn't|unable to) (?:find|locate|open)|ENOENT"
    r"|\bno .{1,40}(?:found|provided)|not a git|does not (?:contain|exist)|no rule to"
    r"|no module named|missing script"
)


@dataclass
class OpenFailure:
    """Its fields are saved in the cursor, by name."""

    failure: Failure
    changes: list[str] = field(default_factory=list)  # In words, such as "run `make`".
    edited: list[str] = field(default_factory=list)  # The files.
    ran_setup: bool = False
    age: int = 0  # In commands and edits.
    moved_on: bool = False  # The command now fails in another way, so later changes are not its fix.
    folder: str = ""
    edits: int = 0
    doubt: str = ""  # About any step since the failure, also one that `changes` leaves out or cuts short.
    findings: list[Finding] = field(default_factory=list)  # If it is a linter's report.
    tried: list[str] = field(default_factory=list)  # Files that were edited to no effect.
    is_explained: bool = False  # One of the changes can have cured this error.
    is_interrupted: bool = False  # Since the last change, the user spoke or something ran out of sight.

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "OpenFailure":
        failure = Failure(**saved["failure"])
        failure = replace(failure, files=tuple(failure.files), fixed_files=tuple(failure.fixed_files))
        fields: dict[str, Any] = {**saved, "failure": failure}
        fields["findings"] = [Finding(**finding) for finding in saved.get("findings", [])]
        # The first release saved no doubts, and did not note a stash.
        fields.setdefault("doubt", "its steps were recorded by an earlier version")
        return cls(**fields)

    @property
    def failed_steps(self) -> Sequence[Step]:
        return actions(self.failure.command)

    def note_edit(self, file: str, gist: str, doubt: str, changes: Sequence[Change]) -> None:
        if _PROSE_FILE.search(file) and posixpath.basename(file) not in describe(self.failure):
            return
        self.doubt = self.doubt or doubt
        follow_edit(self.findings, file, changes or guess_change(self.findings, file, gist), doubt)
        # The next error may have come from the edit itself, which a later one then mends or undoes.
        if not self.moved_on or file in self.edited:
            self.edits += 1
        if not self.moved_on and file not in self.edited:
            self.edited.append(file)
            self.is_explained |= proof.edit_may_cure(file, gist, self.failure)
            self.is_interrupted = False
            self.changes.append(f"edit {file} ({gist})" if gist else f"write {file}")

    def note_doubts(self, ran: Sequence[Step]) -> None:
        for step in ran:
            if doubt := doubt_about_step(step, self.failed_steps, self.failure.error):
                self.doubt, self.findings = self.doubt or doubt, []

    def note_setup(self, ran: Sequence[Step], output: str) -> None:
        """Another command has passed, which may be a part of the fix."""
        setup = _setup(ran, self.failed_steps)
        if setup and not self.moved_on and setup not in self.changes:
            self.changes.append(setup)
            self.ran_setup |= not _FORMATS.search(setup)
            self.is_explained |= self._may_be_cured_by(ran, output)
            self.is_interrupted = False

    def is_right_place(self, folder: str) -> bool:
        """A pass in another folder is another check, unless the folder was what was wrong."""
        if self.folder in ("", folder):
            return True
        return not self.changes and bool(_WRONG_FOLDER.search(self.failure.error))

    def fixed_by(self, command: str, output: str) -> list[Failure]:
        """The failure with its fix, now that this command has passed, and each broken rule with its own."""
        self.note_doubts(up_to_rerun(actions(command), self.failed_steps))
        if doubt := proof.doubt_about_pass(command, output, self.failed_steps):
            self.doubt, self.findings = self.doubt or doubt, []
        rerun = self._changed_rerun(command)
        self.doubt = self.doubt or self._doubt_about_cause(rerun, output)
        if rerun:
            return [self._with_fix(rerun)]
        return [self._with_fix(""), *self._rules_fixed()]

    def _changed_rerun(self, command: str) -> str:
        """The passing command up to the step that had failed, if it differs in a way that could matter."""
        failed = steps(self.failure.command)
        # After an edit, another folder or other options are far more often incidental than the fix.
        strict = not self.edited
        kept = [step for step in steps(command) if not step.only_looks or (strict and step.is_cd)]
        rerun = up_to_rerun(kept, failed)

        def essence(step: Step) -> tuple[str, ...]:
            return tuple(word for word in step.text.split() if strict or not word.startswith("-"))

        if set(map(essence, rerun)) <= set(map(essence, failed)):
            return ""
        return " && ".join(step.text for step in rerun)

    def _doubt_about_cause(self, rerun: str, output: str) -> str:
        """Why something other than the changes may be what made the command pass."""
        failure, failed = self.failure, self.failed_steps
        # `changes` has only the first edit of each file since the last try, and that may just undo the try.
        if self.edits > len(self.edited) or not set(self.tried).isdisjoint(self.edited):
            return "the fix took more edits than it shows"
        if self.changes and self.is_interrupted:
            return "you spoke, or something else ran, between the last change and the pass"
        ran = actions(rerun)
        is_reworded = "cd " in rerun or any(step.text not in failure.command for step in ran[-1:])
        if not (
            self.is_explained
            or self._may_be_cured_by(ran, output)
            or supplies_variable(ran, failed, failure.error)
            or (is_reworded and any(proof.rewording_may_cure(step, failure) for step in ran))
        ):
            return "no step before the pass did anything that bears on the error"
        return proof.doubt_about_tests(failure, self.edited)

    def _may_be_cured_by(self, ran: Sequence[Step], output: str) -> bool:
        """Whether a step other than a check did something that bears on the error."""
        failure, failed = self.failure, self.failed_steps
        others = [
            step
            for step in ran
            if step not in failed
            and not _HOUSEKEEPING.match(step.text)
            and (setup_kind(step) or not (step.is_check or any(map(step.repeats, failed))))
        ]
        return not proof.did_nothing(output) and any(proof.step_may_cure(step, failure) for step in others)

    def _with_fix(self, rerun: str) -> Failure:
        changes = self.changes[-_MAX_CHANGES:]
        if earlier := len(self.changes) - len(changes):
            changes.insert(0, "make 1 other change" if earlier == 1 else f"make {earlier} other changes")
        if rerun:
            changes.append(f"run `{clip(rerun, 200)}`")
        fix = ", then ".join(changes)
        added = [step for step in actions(rerun) if not (step.is_check and self.edited)]
        set_up = bool(added) or self.ran_setup or any(map(_SETUP_FILE.search, self.edited))
        return replace(
            self.failure,
            id=f"{self.failure.id}.fixed",
            first_id=self.failure.id,
            fix=f"{fix[0].upper()}{fix[1:]}." if fix else "",
            fixed_files=tuple(self.edited),
            doubt=self.doubt,
            routine=not set_up and any(step.is_check for step in self.failed_steps),
        )

    def _rules_fixed(self) -> list[Failure]:
        """A failure for each rule whose own fix is known, apart from the report's other edits."""
        whole = self.failure
        return [
            replace(
                whole,
                id=f"{whole.id}.rule{number}.fixed",
                first_id=f"{whole.id}.rule{number}",
                part_of=f"{whole.id}.fixed",
                signature=f"rule {finding.rule}",
                error=finding.text,
                files=(),
                fix=finding.fix,
                fixed_files=(finding.file,),
                routine=True,
            )
            for number, finding in enumerate(examples(self.findings))
        ]


def _setup(passed: Sequence[Step], failed: Sequence[Step]) -> str:
    """The steps that may have changed something for a later command. Setting a variable does not count."""
    texts = [
        step.text
        for step in passed
        if step.words
        and not (step.is_throwaway or _HOUSEKEEPING.match(step.text) or step in failed)
        and (_CHANGES_FILES.search(step.text) or setup_kind(step) or not step.is_check)
    ]
    return f"run `{clip(' && '.join(texts), 120)}`" if texts else ""
