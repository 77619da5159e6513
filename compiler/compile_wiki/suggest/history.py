"""Replay a guard over the project's past tool calls, with the matcher that the hook uses."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from compile_wiki.core.learning import Evidence
from compile_wiki.core.text.lines import clip, one_line
from compile_wiki.hook import Json
from compile_wiki.hook.guards.match import ToolCall, breach, unchecked
from compile_wiki.sources import paths
from compile_wiki.sources.source import Act, Redact

SHOWN_CHARS = 200


@dataclass(frozen=True)
class Firing:
    act: Act
    top: str  # The checkout, as the transcript names it.
    changed: str  # For a `before` guard, the file that was not checked.
    correction: Evidence | None  # The user's next words on the rule in that session.


class History:
    """What agents did. It holds their calls as they were made, and gives out only redacted text."""

    def __init__(self, transcripts: list[list[Act]], root: Path, redact: Redact) -> None:
        self.root, self.redact = root, redact
        self.calls = len({act.id for acts in transcripts for act in acts if act.call})
        self.sessions: dict[str, list[tuple[Act, str]]] = {}  # Each act with its checkout.
        for acts in transcripts:
            for act, top in zip(acts, _tops(acts, root), strict=True):
                self.sessions.setdefault(act.session, []).append((act, top))
        for own in self.sessions.values():
            own.sort(key=lambda pair: pair[0].at)  # Its subagents' come from other files.

    def replay(self, guard: Json, quotes: list[Evidence]) -> list[Firing]:
        """Each match, oldest first, whatever the guard's mode. A call that a fork copied counts once."""
        found: dict[str, Firing] = {}
        for session in self.sessions.values():
            for act, top, changed in _matches(guard, session):
                later = (seen for seen in quotes if seen.session == act.session and seen.at >= act.at)
                correction = min(later, key=lambda seen: seen.at, default=None)
                if correction or act.id not in found:
                    found[act.id] = Firing(act, top, changed, correction)
        return sorted(found.values(), key=lambda firing: firing.act.at)

    def redacted(self, call: ToolCall) -> ToolCall:
        """Each text is redacted whole, since a part of a secret may not look like one."""
        writes = []
        for path, old, new in call.writes:
            if paths.holds_secrets(path):
                old = new = ""
            writes.append((self.redact(path), self.redact(old), self.redact(new)))
        return ToolCall(self.redact(call.command), call.cwd, writes, branch_of=call.branch_of)

    def relative(self, path: str, act: Act, top: str) -> str:
        return paths.relative(path, act.cwd, top, self.root) or path

    def describe(self, guard: Json, firing: Firing) -> str:
        """What the guard fired on, in one line."""
        act, top = firing.act, firing.top
        text = "the end of a turn"
        if act.call:
            call = self.redacted(act.call)
            matched, text = breach(guard, call, top), one_line(call.command)
            if call.writes:
                text = f"an edit of {self.relative(call.writes[0][0], act, top)}"
            if matched and (guard["kind"] == "content" or len(text) > SHOWN_CHARS):
                text = matched
        text = clip(one_line(text), SHOWN_CHARS)
        return f"{text}, after a change to {self.redact(firing.changed)}" if firing.changed else text


def _tops(acts: list[Act], root: Path) -> list[str]:
    top, known = "", {}
    for act in acts:
        if act.cwd not in known:
            top = known[act.cwd] = paths.checkout(act.cwd or str(root), root, top)
    return [known[act.cwd] for act in acts]


def _matches(guard: Json, session: list[tuple[Act, str]]) -> Iterator[tuple[Act, str, str]]:
    """Each act that breaches the guard, with its checkout and, for a `before` guard, the unchecked file."""
    if guard["kind"] != "before":
        yield from ((act, top, "") for act, top in session if act.call and breach(guard, act.call, top))
        return
    earlier: list[ToolCall] = []
    for act, top in session:
        if changed := unchecked(guard, earlier, top, act.call):
            yield act, top, changed
            if not act.call:
                earlier = []  # At the end of a turn, a guard speaks of a change only once.
        if act.call:
            passed = not (act.failed or act.in_background)
            earlier.append(act.call if passed else ToolCall(act.call.command, act.cwd, passed=False))
