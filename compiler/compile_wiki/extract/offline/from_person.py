"""Find rules in a person's words: activate those that leave no doubt, and propose those that score well."""

import re
from collections.abc import Iterator
from dataclasses import replace

from compile_wiki.core.learning import Kind
from compile_wiki.core.text.lines import clip
from compile_wiki.core.text.sentences import sentences
from compile_wiki.extract.offline import cues, signals
from compile_wiki.extract.offline.finds import Find, Turn
from compile_wiki.extract.offline.statements import (
    MAX_STATEMENT,
    finished,
    is_prose,
    reply_sentences,
    span,
    split_reason,
    thoughts,
    without_opening,
    without_quotations,
    worded,
)
from compile_wiki.extract.offline.surroundings import doubt_in_message
from compile_wiki.extract.standing import Messages
from compile_wiki.hook.shared.keywords import terms
from compile_wiki.hook.shell.steps import interchangeable
from compile_wiki.sources.commands import actions
from compile_wiki.sources.digest import REMEMBER, SHELLS, Line
from compile_wiki.sources.passages import PASTED

_LONG_MESSAGE = 1500  # Past this it is usually a task's specification, whose "always" ends with the task.
_MAX_NEIGHBOUR = 200
_BRIEF = 200  # An opening message longer than this sets a task, and its "don't" is likely part of that.
_REJECTING = re.compile(r"\(rejecting (\S+) ?(.*)\) ")
_NAMES_A_JOB = re.compile(r" for (?!(?:this|that|these|those|it|them)\b)")
_TERSE = 4  # With fewer terms than this, a proposal may not name its subject.


def from_person(turn: Turn, messages: Messages) -> Iterator[Find]:
    typed = [line for line in turn.lines if line.lead != PASTED]
    penalty = 2 if sum(len(line.text) for line in typed) > _LONG_MESSAGE else 0
    finds = [find for line in typed for find in _from_line(line, _bonus(turn, line) - penalty)]
    rules = [find for find in finds if not find.doubt]
    for find in finds:
        if not find.doubt:
            doubt = finished(messages.doubt(find.quote, find.line))
            yield replace(find, doubt=doubt or doubt_in_message(find, rules, turn.lines))
        elif not messages.is_borrowed(find.quote, find.line):
            yield _with_context(find, turn)


def _from_line(line: Line, bonus: float) -> Iterator[Find]:
    if line.is_answer:
        yield from _from_answer(line)
        return
    for thought in thoughts(line.text):
        rules = _rules(line, thought) or _tool_swap(line, thought)
        yield from rules
        yield from _proposal(line, thought, rules, bonus)


def _bonus(turn: Turn, line: Line) -> float:
    """What the place of a line in the session adds to the score of its sentences."""
    conceded = 1.5 if signals.CONCEDES.search(turn.after) else 0
    if _REJECTING.match(line.lead) or signals.OBJECTS.search(line.text):
        return conceded + 1.5
    if turn.before:
        return conceded + 0.5
    return conceded - 1 if len(line.text) > _BRIEF else conceded


def _rules(line: Line, text: str) -> list[Find]:
    rules: list[Find] = []
    is_after_rule = False
    for sentence in sentences(text):
        said = without_opening(sentence)
        rule = _rule(line, sentence, said)
        if is_after_rule and not rules[-1].why and _completes(said, rule):
            rest, why = map(finished, split_reason(said))
            quote = span(text, [rules[-1].quote, sentence])
            rules[-1] = replace(rules[-1], quote=quote, statement=f"{rules[-1].statement} {rest}", why=why)
            is_after_rule = False
            continue
        is_after_rule = rule is not None and not rule.doubt
        if rule:
            rules.append(rule)
    return rules


def _rule(line: Line, sentence: str, said: str) -> Find | None:
    if (asked := cues.POLITE_REQUEST.match(said)) and cues.LASTING.search(said):
        said = said[asked.end() :].rstrip("?")
    if not _could_be_a_rule(said):
        return None
    statement, why = split_reason(said)
    kind = _kind_of_rule(statement)
    if not kind and _kind_of_rule(said):  # What looked like its reason is part of the rule.
        kind, statement, why = _kind_of_rule(said), said, ""
    if not kind and line.lead == REMEMBER:
        kind = "convention"
    if not kind:
        return None
    statement, doubt = finished(statement), ""
    if cues.POINTS_BACK.search(without_quotations(statement)):
        doubt = "It refers to something said before, so it needs rewording."
    elif cues.HEDGE.search(statement):
        doubt = "It was said with some doubt."
    return Find(line, sentence, kind, statement, finished(why), doubt=doubt, score=signals.CLEAR_RULE)


def _kind_of_rule(said: str) -> Kind | None:
    own = without_quotations(said)
    return next((kind for kind, pattern in cues.RULES.items() if pattern.search(own)), None)


def _could_be_a_rule(said: str) -> bool:
    unfit = (cues.QUESTION, cues.ONE_OFF, cues.REPORTED, cues.PASTED_WARNING)
    return is_prose(said) and not any(pattern.search(said) for pattern in unfit)


def _completes(said: str, rule: Find | None) -> bool:
    """Whether a sentence gives the other half of the rule before it: what to do instead, or an exception."""
    if not _could_be_a_rule(said) or (rule and re.match(r"(?i)always|never|we\b", said)):
        return False
    instead = cues.COMMAND.match(said) and re.search(r"\b(?:instead|everywhere)\b(?! of)", said)
    return bool(instead or re.match(r"(?i)except\b|unless\b|(?:the )?(?:only |one )?exception", said))


def _tool_swap(line: Line, text: str) -> list[Find]:
    """Refusing a command and naming another is a rule, however briefly it is put."""
    rejected, said = _REJECTING.fullmatch(line.lead), without_opening(text)
    if not rejected or rejected[1] not in SHELLS or not _could_be_a_rule(said):
        return []
    statement, why = map(finished, split_reason(said))
    named = cues.NAMES_A_TOOL.match(statement)
    refused = next((step for step in actions(rejected[2]) if step.words), None)
    if not named or not refused:
        return []
    wanted, program = named[1], refused.words[0]
    if interchangeable(wanted, program):
        return [Find(line, text, "convention", f"Use {wanted}, not {program}.", why)]
    if _NAMES_A_JOB.search(statement):  # "Use X for Y" is about the job, and not about the one command.
        return [Find(line, text, "convention", statement, why, score=signals.CLEAR_RULE)]
    # A check is run again and again.
    doubt = "" if refused.is_check else "It may have been meant for that one command."
    statement = f"Use {wanted} instead of `{clip(refused.text, 60)}`."
    return [Find(line, text, "convention", statement, why, doubt=doubt, score=signals.CLEAR_RULE)]


def _proposal(line: Line, thought: str, rules: list[Find], bonus: float) -> list[Find]:
    """The likeliest sentence of a thought, with the neighbours that name its subject or its reason."""
    parts = sentences(thought)
    scores = [-1 if any(part in rule.quote for rule in rules) else _score(part) for part in parts]
    best = scores.index(max(scores))
    helps = [
        score >= 0 and len(part) <= _MAX_NEIGHBOUR and (score >= 1 or len(terms(part)) > 1)
        for part, score in zip(parts, scores, strict=True)
    ]
    start, end = best, best + 1
    if start > 0 and helps[start - 1]:
        start -= 1
    if end < len(parts) and helps[end] and not _only_asks(parts[end]):
        end += 1
    support = min((sum(scores[start:end]) - scores[best]) / 2, 1)
    score = scores[best] + support + bonus
    if scores[best] < 1 or score < signals.WORTH_PROPOSING:
        return []
    quote = span(thought, parts[start:end])
    statement = " ".join(worded(part) for part in parts[start:end])
    kind, doubt = signals.kind_of(parts[best]), "It may have been meant for one task only."
    return [Find(line, quote, kind, statement, doubt=doubt, score=score, is_guess=True)]


def _with_context(find: Find, turn: Turn) -> Find:
    """Give a reviewer the subject of a proposal that cannot stand alone, such as "let's go with X".

    That is the assistant's sentence that restates the words, or else the one that they answer.
    """
    own = set(terms(find.statement))
    points_back = cues.POINTS_BACK.search(find.statement)
    if len(own) >= _TERSE and not points_back and not find.statement.endswith("?"):
        return find
    before = _usable(turn.before)
    shared = {one: len(own.intersection(terms(one))) for one in (*_usable(turn.after), *before)}
    related = [one for one, count in shared.items() if count >= (1 if len(own) <= 2 else 2)]
    answered = before[-1] if points_back and before else ""
    closest = max(related, key=shared.__getitem__, default=answered)
    return replace(find, statement=f"{find.statement} (The assistant: {closest})") if closest else find


def _usable(reply: str) -> list[str]:
    said = map(without_opening, reply_sentences(reply))
    return [one for one in said if is_prose(one) and "://" not in one and len(terms(one)) > 2]


def _score(sentence: str) -> float:
    said = without_quotations(without_opening(sentence)).replace("’", "'")
    if not is_prose(said) or cues.PASTED_WARNING.search(said):
        return -1
    return 0 if _only_asks(said) else signals.score(signals.PERSON, said)


def _only_asks(said: str) -> bool:
    """Whether it is a real question. "Can we use X instead?" is not: it is a correction."""
    suggests = signals.SUGGESTS.search(said) and not cues.ASKS_FOR_ADVICE.match(said)
    return bool(cues.QUESTION.search(said)) and not suggests


def _from_answer(line: Line) -> Iterator[Find]:
    question, answer = line.lead[1:-2], line.text[1:-1]  # Without the marks of `"question"="answer"`.
    if rules := [rule for thought in thoughts(answer) for rule in _rules(line, thought)]:
        yield from rules
    elif len(answer) <= MAX_STATEMENT and not cues.QUESTION.search(answer):
        choice = finished(answer.removesuffix("(Recommended)"))
        score = signals.score(signals.QUESTION, question) + signals.score(signals.PERSON, choice)
        if score >= signals.WORTH_PROPOSING:
            doubt = "It answered one of the agent's questions, perhaps for one task only."
            yield Find(
                line, answer, "decision", f"{question} {choice}", doubt=doubt, score=score, is_guess=True
            )
