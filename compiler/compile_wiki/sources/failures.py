"""Follow each failed command until a change makes it pass."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from compile_wiki.core.text.lines import clip, one_line
from compile_wiki.hook.shared.causes import broken_rules, causes
from compile_wiki.hook.shared.harmless import changed_flags, doubt_about_step, setup_kind
from compile_wiki.hook.shared.signature import telling_lines
from compile_wiki.hook.shell.steps import Step, steps
from compile_wiki.sources import proof
from compile_wiki.sources.commands import actions
from compile_wiki.sources.digest import Failure
from compile_wiki.sources.findings import Change, Finding, examples, follow_edit, follow_rerun, guess_change
from compile_wiki.sources.passages import MAX_LINE
from compile_wiki.sources.protests import is_protest, subjects

ERROR_BREAK = " ¦ "  # Between the lines of an error.
_MAX_OPEN = 8
_MAX_RULES = 6
_MAX_CHANGES = 4
_MAX_GIST = 60
_MAX_EXAMPLE = 400
_PATIENCE = 25  # Commands and edits. A pass that comes later than this proves nothing about any of them.
# A pipe to `tail` hides the exit status, so a pass must also look like one.
_STILL_FAILING = re.compile(
    r"\b[1-9]\d* (?:failed|failing|failures?|fail|errors?)\b|\bFAIL(?:ED)?\b|Traceback \(|ERR!"
    r"|^\s*(?:\w*Error|error|ERROR|fatal|panic)\b[:\[ ]|: error\b|command not found"
    r"|\b[1-9]\d* issues?:|^\[\S+\] ERROR\b|^\S+\.\w+:\d+:\d+: (?!warning|note|[WC]: )",
    re.MULTILINE,
)
_SYNTAX_ERROR = re.compile(r": (?:syntax|parse) error")
_CUT_SHORT = re.compile(r"\| ?(?:tail|head|tee|grep)\b")
_FILE = re.compile(r"(?<![\w./\\@:-])(?:[A-Za-z]:)?[\w./\\@-]{1,300}\.[A-Za-z]{1,5}(?=[:(]\d|\", line|::)")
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
_RUNS_LESS = re.compile(
    r"--?(?:dry-?run|collect-only|co|list\w*|lf|last-failed|filter|run|skip|short|deselect|ignore|exclude|only\w*"
    r"|grep|testNamePattern|tests|changed|new(?:-from-rev)?|no-run|lib)(?:=|$)"
)
_PROTEST_REACH = 10  # Commands and edits. A protest that comes later is about something else.
PROTESTED = "you objected after this step"


@dataclass
class _Open:
    failure: Failure
    changes: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    ran_setup: bool = False
    age: int = 0
    moved_on: bool = False  # The command now fails in another way, so later changes are not its fix.
    folder: str = ""
    edits: int = 0
    doubt: str = ""  # About any step since the failure, also one that `changes` leaves out or cuts short.
    findings: list[Finding] = field(default_factory=list)  # If it is a linter's report.
    tried: list[str] = field(default_factory=list)  # Files that were edited to no effect.
    is_explained: bool = False  # One of the changes can have cured this error.
    is_interrupted: bool = False  # Since the last change, the user spoke or something ran out of sight.


@dataclass
class _Fixed:
    """A fix that the user has yet to react to."""

    id: str
    subjects: list[str]
    age: int = 0


class OpenFailures:
    """The failures that have no fix yet. Give it redacted text only, since it is saved in the cursor."""

    def __init__(self, saved: list[dict[str, Any]]) -> None:
        # The first release saved no doubts, and did not note a stash.
        unknown = {"doubt": "its steps were recorded by an earlier version"}
        self._open = [
            _Open(**{**unknown, **entry, "failure": _restore(entry["failure"])})
            for entry in saved
            if "failure" in entry
        ]
        for opened, entry in zip(self._open, saved, strict=False):
            opened.findings = [Finding(**finding) for finding in entry.get("findings", [])]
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
            if not _reruns(ran, actions(earlier.command)):
                continue
            if (earlier.signature or earlier.error) == (failure.signature or failure.error):
                # What was tried did not help. If the error's words changed, its edits may have, in part.
                edits = entry.edits if earlier.error != failure.error else 0
                tried = list(dict.fromkeys(entry.tried + entry.edited))
                self._open[self._open.index(entry)] = _Open(
                    earlier, folder=entry.folder, edits=edits, findings=findings, tried=tried
                )
                return False
            entry.moved_on = bool(entry.changes)
            if {old.rule for old in entry.findings} & {new.rule for new in findings}:
                entry.doubt = entry.doubt or "the rule was still broken after this fix"
            follow_rerun(entry.findings, findings, is_whole=not _CUT_SHORT.search(failure.command))
        self._open = [*self._open, _Open(failure, folder=folder, findings=findings)][-_MAX_OPEN:]
        return True

    def edited(self, file: str, gist: str, doubt: str, changes: Sequence[Change]) -> None:
        self._grow_older()
        for entry in self._open:
            if _PROSE_FILE.search(file) and posixpath.basename(file) not in describe(entry.failure):
                continue
            entry.doubt = entry.doubt or doubt
            follow_edit(entry.findings, file, changes or guess_change(entry.findings, file, gist), doubt)
            # The next error may have come from the edit itself, which a later one then mends or undoes.
            if not entry.moved_on or file in entry.edited:
                entry.edits += 1
            if not entry.moved_on and file not in entry.edited:
                entry.edited.append(file)
                entry.is_explained |= proof.edit_may_cure(file, gist, entry.failure)
                entry.is_interrupted = False
                entry.changes.append(f"edit {file} ({gist})" if gist else f"write {file}")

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
        if _STILL_FAILING.search(output[-1500:]) or any(step.swaps_code for step in ran):
            self.ran_unseen(command)
            return []
        self._grow_older()
        self._open = [entry for entry in self._open if entry.failure.branch == branch]
        fixed = []
        for entry in list(self._open):
            failed = actions(entry.failure.command)
            if not _checks_again(ran, failed, entry.failure.error):
                _note_doubt(entry, ran)
                if not entry.moved_on and (setup := _setup(ran, failed)) and setup not in entry.changes:
                    entry.changes.append(setup)
                    entry.ran_setup |= not _FORMATS.search(setup)
                    entry.is_explained |= _may_cure(ran, entry.failure, output)
                    entry.is_interrupted = False
            elif proof.hides_status(command, failed) and proof.fails_as_before(entry.failure, output):
                _note_doubt(entry, ran)
            elif not _hides_outcome(command, output) and _is_right_place(entry, folder):
                self._open.remove(entry)
                _note_doubt(entry, _up_to_rerun(list(ran), failed))
                if doubt := proof.doubt_about_pass(command, output, failed):
                    entry.doubt, entry.findings = entry.doubt or doubt, []
                entry.doubt = entry.doubt or _doubt_about_cause(entry, command, output)
                fixed += [_with_fix(entry, command), *_rules_fixed(entry, command)]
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
            _note_doubt(entry, ran)

    def _grow_older(self) -> None:
        for entry in self._open:
            entry.age += 1
        for fixed in self._fixed:
            fixed.age += 1
        self._open = [entry for entry in self._open if entry.age <= _PATIENCE]
        self._fixed = [entry for entry in self._fixed if entry.age <= _PROTEST_REACH]


def folder_of(command: str, cwd: str) -> str:
    """Where the command ran. `cwd` may be from before it or after it."""
    if "cd" not in command:
        return cwd
    for step in steps(command):
        if step.is_cd:
            target = posixpath.normpath(step.plain.removeprefix("cd").strip())
            if not cwd.endswith("/" + target.lstrip("./")):
                cwd = posixpath.normpath(posixpath.join(cwd, target))
    return cwd


def is_hidden_failure(command: str, output: str) -> bool:
    """Whether a check failed behind a pipe, as in `pytest | tail`, whose exit status is that of `tail`."""
    if not _CUT_SHORT.search(command) or not any(step.is_check for step in actions(command)):
        return False
    return bool(_STILL_FAILING.search(output[-1500:]) or broken_rules(output))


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


def reason_to_wait(failure: Failure) -> str:
    """Its doubt without any words from the transcript, for a place that a purge does not reach."""
    if "`" not in failure.doubt:  # A doubt puts such words in backticks.
        return failure.doubt
    return "a step before the pass is not of a kind that is known to be harmless"


def describe(failure: Failure) -> str:
    """The text of its digest line."""
    text = f"$ {clip(failure.command, 200)} → failed: {failure.error}"
    return clip(f"{text} → passed after: {failure.fix}", MAX_LINE) if failure.fix else text


def describe_edit(old: str, new: str) -> str:
    """The words that differ, with one on each side to place them."""
    before, after = old.split(), new.split()
    start = _common_start(before, after)
    end = _common_start(before[start:][::-1], after[start:][::-1])
    if start + end < min(len(before), len(after)):
        start, end = max(start - 1, 0), max(end - 1, 0)
    old, new = (clip(" ".join(words[start : len(words) - end]), _MAX_GIST) for words in (before, after))
    return _gist(old, new)


def _gist(old: str, new: str) -> str:
    if old and new:
        return f"`{old}` to `{new}`"
    if new:
        return f"add `{new}`"
    return f"remove `{old}`" if old else ""


def describe_lines(old: str, new: str) -> str:
    """A change of whole lines, or "" if it is too long to serve as an example."""
    old, new = one_line(old), one_line(new)
    return "" if len(old + new) > _MAX_EXAMPLE or "`" in old + new else _gist(old, new)


def _common_start(these: list[str], those: list[str]) -> int:
    pairs = enumerate(zip(these, those, strict=False))
    return next((count for count, (this, that) in pairs if this != that), min(len(these), len(those)))


def files_named(output: str) -> list[str]:
    """The files that an error points into, as it spells them."""
    return list(dict.fromkeys(_FILE.findall(output)))


def _restore(saved: dict[str, Any]) -> Failure:
    return replace(Failure(**saved), files=tuple(saved["files"]), fixed_files=tuple(saved["fixed_files"]))


def _reruns(ran: Sequence[Step], failed: Sequence[Step]) -> bool:
    """Whether every failed step ran again. Any step of a chain may have been the one that failed."""
    programs = [old for old in failed if old.words]
    return bool(programs) and all(any(new.repeats(old) for new in ran) for old in programs)


def _checks_again(ran: Sequence[Step], failed: Sequence[Step], error: str) -> bool:
    """Whether the same check ran: not a part of it, and not the formatter whose check had failed."""
    for step in ran:
        for old in filter(step.repeats, failed):
            flags = changed_flags(step, old)
            if any(map(_RUNS_LESS.match, flags & step.flags)) or (
                flags and setup_kind(step) == "a formatter"
            ):
                return _reruns([other for other in ran if other != step], failed)
    return _reruns(ran, failed) or _supplies_variable(ran, failed, error)


def _hides_outcome(command: str, output: str) -> bool:
    """Whether a failure would have shown neither in the exit status nor in the output."""
    if head := re.search(r"\| ?head\b\D{0,9}(\d*)", command):
        return len(output.splitlines()) >= int(head[1] or 10)
    return bool(re.search(r"\|\| *(?:true|:|echo)|\| ?(?:grep|wc)\b|2> ?/dev/null *[|;]", command))


def _is_right_place(entry: _Open, folder: str) -> bool:
    """A pass in another folder is another check, unless the folder was what was wrong."""
    if entry.folder in ("", folder):
        return True
    return not entry.changes and bool(_WRONG_FOLDER.search(entry.failure.error))


def _note_doubt(entry: _Open, ran: Sequence[Step]) -> None:
    for step in ran:
        if doubt := doubt_about_step(step, actions(entry.failure.command), entry.failure.error):
            entry.doubt, entry.findings = entry.doubt or doubt, []


def _up_to_rerun(ran: list[Step], failed: Sequence[Step]) -> list[Step]:
    repeats = [n for n, step in enumerate(ran) if not step.is_cd and any(map(step.repeats, failed))]
    return ran[: repeats[-1] + 1] if repeats else ran


def _supplies_variable(ran: Sequence[Step], failed: Sequence[Step], error: str) -> bool:
    """Whether a one-off script failed for want of a variable, and a real check passed when given it."""
    had = {variable for step in failed for variable in step.variables}
    names = {new.partition("=")[0] for step in ran for new in step.variables if new not in had}
    is_probe = all(step.is_throwaway for step in failed)
    is_asked_for = not names.isdisjoint(re.findall(r"[A-Z][A-Z\d_]{3,}", error))
    return is_probe and is_asked_for and any(step.is_check for step in ran)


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


def _may_cure(ran: Sequence[Step], failure: Failure, output: str) -> bool:
    """Whether a step other than a check did something that bears on the error."""
    failed = actions(failure.command)
    others = [
        step
        for step in ran
        if step not in failed
        and not _HOUSEKEEPING.match(step.text)
        and (setup_kind(step) or not (step.is_check or any(map(step.repeats, failed))))
    ]
    return not proof.did_nothing(output) and any(proof.step_may_cure(step, failure) for step in others)


def _doubt_about_cause(entry: _Open, command: str, output: str) -> str:
    """Why something other than the changes may be what made the command pass."""
    failure, failed = entry.failure, actions(entry.failure.command)
    # `changes` has only the first edit of each file since the last try, and that may just undo the try.
    if entry.edits > len(entry.edited) or not set(entry.tried).isdisjoint(entry.edited):
        return "the fix took more edits than it shows"
    if entry.changes and entry.is_interrupted:
        return "you spoke, or something else ran, between the last change and the pass"
    rerun = _changed_rerun(entry, command)
    ran = actions(rerun)
    is_reworded = "cd " in rerun or any(step.text not in failure.command for step in ran[-1:])
    if not (
        entry.is_explained
        or _may_cure(ran, failure, output)
        or _supplies_variable(ran, failed, failure.error)
        or (is_reworded and any(proof.rewording_may_cure(step, failure) for step in ran))
    ):
        return "no step before the pass did anything that bears on the error"
    return proof.doubt_about_tests(failure, entry.edited)


def _with_fix(entry: _Open, command: str) -> Failure:
    changes = entry.changes[-_MAX_CHANGES:]
    if earlier := len(entry.changes) - len(changes):
        changes.insert(0, "make 1 other change" if earlier == 1 else f"make {earlier} other changes")
    rerun = _changed_rerun(entry, command)
    if rerun:
        changes.append(f"run `{clip(rerun, 200)}`")
    fix = ", then ".join(changes)
    failed = actions(entry.failure.command)
    added = [step for step in actions(rerun) if not (step.is_check and entry.edited)]
    set_up = bool(added) or entry.ran_setup or any(map(_SETUP_FILE.search, entry.edited))
    return replace(
        entry.failure,
        id=f"{entry.failure.id}.fixed",
        first_id=entry.failure.id,
        fix=f"{fix[0].upper()}{fix[1:]}." if fix else "",
        fixed_files=tuple(entry.edited),
        doubt=entry.doubt,
        routine=not set_up and any(step.is_check for step in failed),
    )


def _rules_fixed(entry: _Open, command: str) -> list[Failure]:
    """A failure for each rule whose own fix is known, apart from the report's other edits."""
    if _changed_rerun(entry, command):
        return []
    whole = entry.failure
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
        for number, finding in enumerate(examples(entry.findings))
    ]


def _changed_rerun(entry: _Open, command: str) -> str:
    """The passing command as far as the step that had failed, if it differs in a way that could matter."""
    failed = steps(entry.failure.command)
    # After an edit, another folder or other options are far more often incidental than the fix.
    strict = not entry.edited
    rerun = [step for step in steps(command) if not step.only_looks or (strict and step.is_cd)]
    rerun = _up_to_rerun(rerun, failed)

    def essence(step: Step) -> tuple[str, ...]:
        return tuple(word for word in step.text.split() if strict or not word.startswith("-"))

    return "" if set(map(essence, rerun)) <= set(map(essence, failed)) else " && ".join(s.text for s in rerun)
