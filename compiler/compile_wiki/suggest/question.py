"""What the model is shown of a rule: the user's words, and what the agent did just before them."""

from collections import Counter
from dataclasses import dataclass

from compile_wiki.core.learning import Evidence, Learning
from compile_wiki.core.text.lines import clip, one_line
from compile_wiki.core.text.similarity import stems
from compile_wiki.hook.guards.match import ToolCall
from compile_wiki.sources.commands import actions, runs_us
from compile_wiki.sources.paths import names_memory
from compile_wiki.sources.source import Act
from compile_wiki.suggest.history import SHOWN_CHARS, History

MOST_QUOTES, QUOTE_CHARS = 4, 300
LAST_ACTS, RELATED_ACTS, LOOKED_BACK = 3, 2, 40  # For each quote.
SHOWN_LINES, COMPARED_CHARS = 3, 4000  # Of each call.
COMMON_COMMANDS = 25


@dataclass
class Question:
    rule: Learning
    quotes: list[Evidence]
    text: str
    shown: list[Act]  # The text numbers them from 1.


def question_on(rule: Learning, quotes: list[Evidence], history: History, most_chars: int) -> Question:
    """The latest quotes are shown, as many as fit."""
    lines = [f"Rule {rule.id}: {rule.text()}" + (f" Why: {rule.why}" if rule.why else "")]
    shown: list[Act] = []
    for seen in sorted(quotes, key=lambda seen: seen.at, reverse=True)[:MOST_QUOTES]:
        words = set(stems(f"{rule.text()} {seen.quote}"))
        before = _acts_before(seen, words, history)
        more = [
            f"  {number}. {_describe(act, top, words, history)}"
            for number, (act, top) in enumerate(before, len(shown) + 1)
        ]
        more.append(f'  The user said: "{clip(one_line(history.redact(seen.quote)), QUOTE_CHARS)}"')
        if len("\n".join(lines + more).encode(errors="replace")) <= most_chars:
            lines += more
            shown += [act for act, _ in before]
    return Question(rule, quotes, history.redact("\n".join(lines)), shown)


def common_commands(history: History) -> str:
    """How agents spell the project's checks. Sorted and without counts, so that the text seldom changes."""
    sessions = Counter[str]()
    for own in history.sessions.values():
        commands = [act.call.command for act, _ in own if act.call and not act.failed]
        steps = (step for command in commands for step in actions(command[:COMPARED_CHARS]))
        sessions.update(sorted({" ".join(step.words[:3]) for step in steps if step.words}))
    common = [command for command, number in sessions.most_common(COMMON_COMMANDS) if number > 1]
    return "; ".join(clip(one_line(history.redact(command)), 40) for command in sorted(common))


def _acts_before(seen: Evidence, words: set[str], history: History) -> list[tuple[Act, str]]:
    """The last few, and the earlier ones that share the most words with the rule."""
    own = history.sessions.get(seen.session, [])
    recent = [(act, top) for act, top in own if act.at <= seen.at][-LOOKED_BACK:]
    recent = [(act, top) for act, top in recent if not (act.call and _is_about_us(act.call))]
    shared = {
        at: len(words.intersection(stems(_text_of(act.call)[:COMPARED_CHARS])))
        for at, (act, _) in enumerate(recent[:-LAST_ACTS])
        if act.call
    }
    related = sorted(shared, key=lambda at: (shared[at], at))[-RELATED_ACTS:]
    return [recent[at] for at in sorted(related) if shared[at]] + recent[-LAST_ACTS:]


def _is_about_us(call: ToolCall) -> bool:
    """Such a call may hold the words of an entry that was erased since."""
    named = [call.command, *(path for path, _, _ in call.writes)]
    return runs_us(call.command) or any(map(names_memory, named))


def _text_of(call: ToolCall) -> str:
    return "\n".join([call.command, *(path for path, _, _ in call.writes), *_added_lines(call)])


def _added_lines(call: ToolCall) -> list[str]:
    added = []
    for _, old, new in call.writes:
        kept = {"", *map(str.strip, old.splitlines())}
        added += [line for line in map(str.strip, new.splitlines()) if line not in kept]
    return added


def _describe(act: Act, top: str, words: set[str], history: History) -> str:
    if not act.call:
        return "Ended its turn"
    call = history.redacted(act.call)
    outcome = " (failed or refused)" if act.failed else ""
    if not call.writes:
        return f"Ran{outcome}: {clip(one_line(call.command), SHOWN_CHARS)}"
    lines = sorted(_added_lines(call), key=lambda line: -len(words.intersection(stems(line))))
    added = " | ".join(clip(line, SHOWN_CHARS // 2) for line in lines[:SHOWN_LINES])
    path = clip(history.relative(call.writes[0][0], act, top), SHOWN_CHARS)
    return f"Edited{outcome} {path}" + (f", adding: {added}" if added else "")
