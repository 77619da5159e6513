"""A learning, its evidence and its score."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from compile_wiki.core.text.dates import days_between

Kind = Literal["preference", "convention", "decision", "pitfall", "pattern", "fact", "reference", "process"]
Trust = Literal["assistant", "observed", "user"]
Status = Literal["active", "proposed", "superseded", "retired", "archived"]
Role = Literal["user", "assistant", "tool", "commit"]
Origin = Literal["session", "person", "agent", "import", "team", "upkeep", "wording", "commit"]
Guard = dict[str, Any]  # `core/guard.py` describes it.

KINDS: tuple[Kind, ...] = get_args(Kind)
RULE_KINDS: tuple[Kind, ...] = ("preference", "convention", "process")
TRUST_WEIGHT: dict[Trust, float] = {"assistant": 0.5, "observed": 0.8, "user": 1.0}
FADING_PER_DAY = 0.01
GENERAL = "general"
LINT_RULE = "The lint rule `"  # How the statement of a lint example starts.
HABIT = 3  # An error that came in this many sessions is worth a warning.
ID_PATTERN = "[a-z][a-z0-9]{7}"
_PATH = re.compile(
    r"(?<![\w./:@~-])(?:[\w.-]{1,80}/){1,12}(?![\w./-]*\w)"  # A folder, with its last slash.
    r"|(?<![\w./:@~-])(?:[\w.-]{1,80}/){0,12}[\w.-]{2,80}\.[a-z]{1,5}(?![\w/(-]|\.\w)"
)


@dataclass(frozen=True)
class Evidence:
    """A supporting quote. `line` identifies its source line, so that reading it again adds nothing."""

    line: str
    quote: str
    role: Role
    at: str
    session: str = ""  # For a commit's message, its hash.
    branch: str = ""
    agent: str = ""  # Whose session it was said in, as `init --agent` names it. Else empty.

    def __post_init__(self) -> None:
        """Stores and exports of format 1 name no agent, since there was only one."""
        is_imported = "@" in self.session  # Then it names a file.
        if not self.agent and self.session and self.role != "commit" and not is_imported:
            object.__setattr__(self, "agent", "claude-code")


@dataclass
class Learning:
    id: str
    kind: Kind
    statement: str
    said_at: str  # When it was last said or confirmed. Of two opposites the later wins.
    why: str = ""
    fix: str = ""
    topic: str = GENERAL
    files: list[str] = field(default_factory=list)
    relations: list[dict[str, str]] = field(default_factory=list)  # {"type": ..., "target": ...}
    importance: int = 3
    trust: Trust = "assistant"
    status: Status = "active"
    origin: Origin = "session"
    pinned: bool = False
    reviewed: bool = False  # A person accepted, wrote or edited it.
    own_words: bool = False  # A person wrote this wording, so nothing of ours may change it.
    sessions: int = 1  # How many sessions confirmed it.
    first_said_at: str = ""
    closed_at: str = ""  # When it stopped being active. Only the user's later words bring it back.
    replaces: str = ""  # The entry that this one would supersede if it were accepted.
    superseded_by: str = ""
    note: str = ""  # Why it waits for review, or why it was archived.
    stale: bool = False  # What it names is gone from the code, or has another value there.
    relapses: int = 0  # Sessions in which it was delivered and the correction or the error still came.
    prompt_version: str = ""
    model: str = ""
    guards: list[Guard] = field(default_factory=list)  # They fire only while it is active.

    def __post_init__(self) -> None:
        self.first_said_at = self.first_said_at or self.said_at

    @property
    def is_rule(self) -> bool:
        return self.trust == "user" and self.kind in RULE_KINDS

    @property
    def is_compiled(self) -> bool:
        """Whether a compile found it in a source, which its evidence then names."""
        return self.origin in ("session", "commit")

    @property
    def is_unconfirmed(self) -> bool:
        """Whether it is only the assistant's claim."""
        return self.trust == "assistant"

    @property
    def is_marked_unconfirmed(self) -> bool:
        """Whether pages and sessions show it as unconfirmed. A pin vouches for it."""
        return self.is_unconfirmed and not self.pinned

    @property
    def is_lint_example(self) -> bool:
        """Whether it shows how a lint rule was satisfied in one place. It is of use only with that error."""
        return self.model == "offline" and self.statement.startswith(LINT_RULE)

    @property
    def fades(self) -> bool:
        """Whether its score falls with time. A proven rule's does not, since nobody needs to repeat it."""
        proven = self.importance >= 4 or self.sessions > 1 or self.reviewed
        return not (self.pinned or (self.is_rule and proven))

    def score(self, today: str) -> float:
        """`today` is the project's latest activity, so that a holiday forgets nothing."""
        score = self.importance * TRUST_WEIGHT[self.trust] * (1 + math.log(max(self.sessions, 1)))
        # A rule that has to be repeated needs more prominence; a fix that keeps failing, less.
        if self.kind == "pitfall":
            score *= 0.7**self.relapses
        else:
            score *= 1 + 0.25 * self.relapses
        if self.fades:
            score *= math.exp(-FADING_PER_DAY * days_between(self.said_at, today))
        return score

    def all_files(self) -> list[str]:
        """Its `files`, and the paths that its words name."""
        return list(dict.fromkeys(self.files + paths_in(self.text())))

    def with_words(self, change: Callable[[str], str]) -> "Learning":
        """A copy whose statement, reason and fix have each passed through `change`."""
        return replace(self, statement=change(self.statement), why=change(self.why), fix=change(self.fix))

    def text(self) -> str:
        """The statement with its fix, which is what an agent is shown."""
        return f"{self.statement} Fix: {self.fix}" if self.fix else self.statement


@dataclass
class Candidate:
    """A learning that has not yet been compared with those we have."""

    learning: Learning
    evidence: Evidence
    guess: float = 0  # If `offline` only guessed that it will matter again, how likely that is; else 0.


@dataclass
class Remark:
    """Something that the user corrected, asked for or doubted. It is never delivered.

    One that comes back in another session can become a rule.
    """

    id: str
    statement: str  # One general clause. With `offline`, the user's own sentence.
    evidence: Evidence
    learning: str = ""  # The id of the learning that it was found to repeat. Without one it is loose.
    resembles: str = ""  # With no model to ask, the id of a delivered entry that it seemed to repeat.

    def text(self) -> str:
        return self.statement

    def as_learning(self) -> Learning:
        """The rule that it would be."""
        return Learning(self.id, "convention", self.statement, self.evidence.at, importance=4, trust="user")


def paths_in(text: str) -> list[str]:
    """The words that look like paths. Some are not, such as `Node.js`."""
    paths = (path.removeprefix("./").rstrip("/") for path in _PATH.findall(text))
    return [path for path in paths if path.strip("./")]  # Go's `./...` names nothing.


def fingerprint(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:24]


def make_id(*parts: str) -> str:
    """Eight characters that start with a letter, so that no tool takes an id for a number."""
    number, first = divmod(int(fingerprint(*parts), 16), 26)
    digits = "abcdefghijklmnopqrstuvwxyz0123456789"
    return digits[first] + "".join(digits[number // 36**place % 36] for place in range(7))


def looks_like_id(text: str) -> bool:
    return bool(re.fullmatch(ID_PATTERN, text))


def topic_name(text: str) -> str:
    """A topic that is safe as part of a file name on every system."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower())
    name = "-".join(words)[:40].strip("-") or GENERAL
    is_device = re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", name)  # Windows cannot check out such a folder.
    return f"{name}-notes" if is_device else name
