"""Find learnings with no model: activate what the wording leaves in no doubt, and propose the rest."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from compile_wiki.extract import cues
from compile_wiki.extract.sentences import (
    files_in,
    finished,
    sentences,
    split_reason,
    without_opening,
)
from compile_wiki.extract.topics import topic_of
from compile_wiki.learning import Candidate, Evidence, Kind, Learning, Role, Trust, make_id, wording
from compile_wiki.sources.commands import actions, interchangeable
from compile_wiki.sources.digest import Failure, Line
from compile_wiki.sources.failures import ERROR_BREAK
from compile_wiki.sources.passages import GAP, PASTED, clip
from compile_wiki.sources.speech import REMEMBER
from compile_wiki.sources.tools import SHELLS

_MAX_PROPOSALS: dict[Role, int] = {"user": 4, "assistant": 2, "tool": 2}  # For one session's lines.
_MAX_SENTENCE = 300
_LONG_MESSAGE = 1500  # Past this it is usually a task's specification, whose "always" ends with the task.
_TRUST: dict[Role, Trust] = {"user": "user", "assistant": "assistant", "tool": "observed"}
_REJECTING = re.compile(r"\(rejecting (\S+) ?(.*)\) ")


@dataclass(frozen=True)
class _Find:
    line: Line
    quote: str
    kind: Kind
    statement: str
    why: str = ""
    fix: str = ""
    files: tuple[str, ...] = ()
    doubt: str = ""
    rank: int = 0  # Among proposals, lower is likelier.


def extract(lines: Sequence[Line], failures: Sequence[Failure]) -> list[Candidate]:
    finds: list[_Find] = []
    for (role, _, _), message in groupby(lines, key=lambda line: (line.role, line.session, line.at)):
        if role == "user":
            finds += _from_person(list(message))
        elif role == "assistant":
            finds += (find for line in message for find in _from_assistant(line))
    verified = {line.id: line for line in lines if line.verified}
    for failure in failures:
        if failure.id in verified and not failure.routine:
            finds += _from_fix(failure, verified[failure.id])
    return [_candidate(find) for find in _worth_a_look(finds)]


def _from_person(message: list[Line]) -> Iterator[_Find]:
    own = [line for line in message if line.lead != PASTED]
    doubt = ""
    if sum(len(line.text) for line in own) > _LONG_MESSAGE:
        doubt = "It is part of a long message, which may describe one task only."
    for line in own:
        if line.lead.endswith("="):
            yield from _from_answer(line)
            continue
        introduction = cues.INTRODUCES_PASTE.search(line.text)
        text = line.text[: introduction.start()] if introduction else line.text
        finds = _instructions(line, text)
        if all(find.doubt for find in finds):
            finds = _from_correction(line, text) or finds
        yield from (replace(find, doubt=doubt) for find in finds if not find.doubt) if doubt else finds
        if introduction:
            return


def _instructions(line: Line, text: str) -> list[_Find]:
    finds: list[_Find] = []
    follows = False
    for sentence in sentences(text):
        said = without_opening(sentence)
        if cues.WHAT_IF.search(said):
            break  # What follows belongs to the same thought.
        find = _instruction(line, sentence, said)
        if follows and not finds[-1].why and _completes(said, find):
            rest, why = map(finished, split_reason(said))
            start = text.index(finds[-1].quote)
            quote = text[start : text.index(sentence, start) + len(sentence)]
            finds[-1] = replace(finds[-1], quote=quote, statement=f"{finds[-1].statement} {rest}", why=why)
            follows = False
            continue
        follows = find is not None and not find.doubt
        finds += [find] if find else []
    return finds


def _instruction(line: Line, sentence: str, said: str) -> _Find | None:
    asked = cues.POLITE_REQUEST.match(said)
    if asked:
        said = said[asked.end() :].rstrip("?")
    if not _could_be_a_rule(said):
        return None
    statement, why = split_reason(said)
    rank, cue = _cue(statement)
    if why and (whole := _cue(said))[0] < rank:
        (rank, cue), statement, why = whole, said, ""
    if line.lead == REMEMBER:
        cue = cues.Cue(cues.COMMAND, cue.kind if cue else "convention")
    if not cue or (asked and cue.doubt):
        return None
    statement, why = finished(statement), finished(why)
    flaw = ""
    if cues.POINTS_BACK.search(statement):
        flaw = "It refers to something said before, so it needs rewording."
    elif cues.HEDGE.search(statement):
        flaw = "It was said with some doubt."
    if flaw and cue.doubt:
        return None
    return _Find(line, sentence, cue.kind, statement, why, doubt=flaw or cue.doubt, rank=rank)


def _cue(said: str) -> tuple[int, cues.Cue | None]:
    """The surest cue in someone's own words, which leaves out those they quote, and its rank."""
    own = re.sub(r'"[^"]*"|“[^”]*”', "“”", said)
    return next(
        ((n, cue) for n, cue in enumerate(cues.CUES) if cue.pattern.search(own)), (len(cues.CUES), None)
    )


def _could_be_a_rule(said: str) -> bool:
    unfit = (cues.QUESTION, cues.ONE_OFF, cues.REPORTED, cues.PASTED_WARNING)
    whole = 8 <= len(said) <= _MAX_SENTENCE and GAP.strip() not in said and not said.endswith(":")
    return whole and not any(pattern.search(said) for pattern in unfit)


def _completes(said: str, find: _Find | None) -> bool:
    """Whether a sentence gives the other half of the rule before it: what to do instead, or an exception."""
    if not _could_be_a_rule(said) or (find and re.match(r"(?i)always|never|we\b", said)):
        return False
    instead = cues.COMMAND.match(said) and re.search(r"\b(?:instead|everywhere)\b(?! of)", said)
    return bool(instead or re.match(r"(?i)except\b|unless\b|the (?:only |one )?exception", said))


def _from_correction(line: Line, text: str) -> list[_Find]:
    """A reason for refusing a tool call is a correction, however it is worded."""
    rejected = _REJECTING.fullmatch(line.lead)
    said = without_opening(text)
    if asked := cues.POLITE_REQUEST.match(said):
        said = said[asked.end() :].replace("? ", "; ").rstrip("?")
    if not rejected or cues.WHAT_IF.search(said) or not _could_be_a_rule(said):
        return []
    statement, why = map(finished, split_reason(said))
    tool, subject = rejected.groups()
    named = cues.NAMES_A_TOOL.match(statement)
    if named and not asked and tool in SHELLS and (refused := [s for s in actions(subject) if s.words]):
        wanted, program = named[1], refused[0].words[0]
        if interchangeable(wanted, program):
            return [_Find(line, text, "convention", f"Use {wanted}, not {program}.", why)]
        statement = f"Use {wanted} instead of `{clip(refused[0].text, 60)}`."
        return [_Find(line, text, "convention", statement, why)]
    if not cues.COMMAND.match(said) or cues.POINTS_BACK.search(statement):
        return []
    return [_Find(line, text, "convention", statement, why, doubt="It corrected one tool call.")]


def _from_answer(line: Line) -> Iterator[_Find]:
    question, answer = line.lead[1:-2], line.text[1:-1]
    if finds := _instructions(line, answer):
        yield from finds
    elif cues.LASTING_CHOICE.search(question) and len(answer) < 100 and not cues.QUESTION.search(answer):
        statement = f"{question} {finished(answer.removesuffix('(Recommended)'))}"
        doubt = "It answered one of the agent's questions, perhaps for one task only."
        yield _Find(line, answer, "decision", statement, doubt=doubt, rank=len(cues.CUES))


def _from_assistant(line: Line) -> Iterator[_Find]:
    doubt = "Only the assistant said it."
    if line.lead:
        return
    if cues.RECAP.match(line.text) and len(line.text) <= 2 * _MAX_SENTENCE:
        yield _Find(line, line.text, "decision", finished(without_opening(line.text)), doubt=doubt)
        return
    for sentence in sentences(line.text):
        said = without_opening(sentence)
        if (
            cues.FINDING.search(said)
            and "`" in said
            and _could_be_a_rule(said)
            and not cues.HEDGE.search(said)
        ):
            statement = finished(cues.FINDING_FRAME.sub("", said))
            if not (cues.POINTS_BACK.search(statement) or cues.LIST_NUMBER.search(statement)):
                yield _Find(line, sentence, "fact", statement, doubt=doubt, rank=1)


def _from_fix(failure: Failure, line: Line) -> Iterator[_Find]:
    steps, changes = actions(failure.command), failure.fix.count(", then ") + 1
    if changes > 2 or not steps or failure.fix.startswith("Run `cd ") or cues.SLIP.search(failure.error):
        return  # A long search proves little, and a wrong folder or option teaches nothing.
    one_command = changes == 1 and not failure.fixed_files
    sets_variable = re.search(r"`(?:export )?[A-Z][A-Z\d_]+=", failure.fix)
    doubt = ""
    if not (
        cues.SETUP_ERROR.search(failure.error) or (one_command and (sets_variable or steps[-1].is_check))
    ):
        if GAP in failure.fix or any(step.is_throwaway for step in steps):
            return
        doubt = "The fix worked, but the error may never come again."
    if cues.RISKY.search(failure.fix):
        doubt = "The fix fetches from a URL or overrides a safeguard."
    command = clip(" && ".join(step.text for step in steps), 80)
    errors = failure.error.split(ERROR_BREAK)
    error = next(filter(cues.SETUP_ERROR.search, errors), errors[0])
    symptom = re.sub(r"^(?:E|(?i:error):?) ", "", error)
    statement = finished(f"`{command}` fails with: {clip(symptom, 160)}")
    files = tuple(dict.fromkeys([*failure.files, *failure.fixed_files]))
    yield _Find(line, error, "pitfall", statement, fix=failure.fix, files=files, doubt=doubt)


def _worth_a_look(finds: list[_Find]) -> list[_Find]:
    """Each statement once a session, and only the likeliest proposals: nobody finishes a long review."""
    kept: dict[tuple[str, str], _Find] = {}
    proposals: Counter[tuple[str, Role]] = Counter()
    for find in sorted(finds, key=lambda find: (bool(find.doubt), find.rank)):
        key, source = (find.line.session, wording(find.statement)), (find.line.session, find.line.role)
        if key not in kept and (not find.doubt or proposals[source] < _MAX_PROPOSALS[find.line.role]):
            kept[key] = find
            proposals[source] += bool(find.doubt)
    return sorted(kept.values(), key=finds.index)


def _candidate(find: _Find) -> Candidate:
    line = find.line
    learning = Learning(
        id=make_id(line.id, wording(find.statement)),
        kind=find.kind,
        statement=find.statement,
        said_at=line.at,
        why=find.why,
        fix=find.fix,
        topic=topic_of(f"{find.statement} {find.fix}"),
        files=list(find.files) or files_in(find.statement),
        importance=4 if line.role == "user" and not find.doubt else 3,
        trust=_TRUST[line.role],
        status="proposed" if find.doubt else "active",
        note=find.doubt,
    )
    return Candidate(learning, Evidence(line.id, find.quote, line.role, line.at, line.session, line.branch))
