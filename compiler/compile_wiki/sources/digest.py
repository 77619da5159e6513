"""What is left of a transcript once it has been read and redacted."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from compile_wiki.core.learning import Evidence, Role

REMEMBER = "(to remember) "  # The lead of a note that the person asked the agent to keep.
PLAN = "(approved plan) "  # The lead of the agent's plan. The person agreed to it, and did not say it.
ERROR_BREAK = " ¦ "  # Between the lines of a failure's error.
SHELLS = ("Bash", "PowerShell")  # As a lead names them: "(rejecting Bash npm install) ".


@dataclass(frozen=True, slots=True)
class Line:
    """One utterance, on one line."""

    id: str  # Unique, and the same in every copy of the source line: rereads, resumes and forks.
    role: Role  # "tool" covers commands, their output and edits.
    text: str
    at: str
    session: str
    branch: str = ""
    lead: str = ""  # Machine words that come before a person's, such as the question that they answer.
    verified: bool = False  # Part of a failure whose fix was seen to pass.
    borrowed: str = ""  # The part of a person's text that may be someone else's prose.
    # For a commit, whose hash is the `session`: what it changed, and the lines of the commits it reverted.
    files: list[str] = field(default_factory=list, hash=False)
    reverts: list[str] = field(default_factory=list, hash=False)
    agent: str = ""  # The intake fills it in.

    @property
    def is_answer(self) -> bool:
        """Whether it answers the agent's question. It then reads `"question"="answer"`."""
        return self.lead.endswith("=")

    def evidence(self, quote: str, role: Role) -> Evidence:
        return Evidence(self.id, quote, role, self.at, self.session, self.branch, self.agent)

    def __str__(self) -> str:
        return f"{self.role.upper()}: {self.lead}{self.text}"


@dataclass(frozen=True, slots=True)
class Failure:
    """A command that failed, and its fix if one was seen to work."""

    id: str  # The id of the failure's Line.
    signature: str  # From `hook.shared.signature`; "" if the output says too little to know it again.
    command: str
    error: str  # The telling part of the output, on one line.
    at: str
    session: str
    branch: str = ""
    files: tuple[str, ...] = ()  # Named in the error; relative to the repository.
    fix: str = ""  # What changed before the passing rerun; "" while there is none.
    fixed_files: tuple[str, ...] = ()
    routine: bool = False  # A test, lint or build that went from red to green in ordinary work.
    first_id: str = ""  # A failure gets a new Line and id when it is fixed. This is the id from before.
    doubt: str = ""  # Why a person must see the fix before an agent does.
    part_of: str = ""  # For one rule of a linter's report, the Line of the whole. Its signature is its cause.


def reason_to_wait(failure: Failure) -> str:
    """Its doubt without any words from the transcript, for a place that a purge does not reach."""
    if "`" not in failure.doubt:  # A doubt puts such words in backticks.
        return failure.doubt
    return "a step before the pass is not of a kind that is known to be harmless"


@dataclass
class Digest:
    """What one reading of a transcript added."""

    lines: list[Line] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)  # One may return later, with its fix.
    protested: list[str] = field(default_factory=list)  # Ids of fixed failures, also of earlier readings.
    taken_back: list[str] = field(default_factory=list)  # Ids of lines, which may be an earlier reading's.
    session: str = ""
    changed_files: list[str] = field(default_factory=list)  # Relative to the repository.
    unreadable: Counter[str] = field(default_factory=Counter)  # Lines that were skipped, by reason.
    cursor: dict[str, Any] = field(default_factory=dict)  # Redacted JSON; give it to the next reading.
