"""Find learnings with no model: activate what the wording leaves in no doubt, and propose the rest."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from compile_wiki.core.learning import Candidate, Evidence, Learning, Role, Trust, make_id
from compile_wiki.core.text.lines import GAP, clip, wording
from compile_wiki.extract.offline import cues
from compile_wiki.extract.offline.finds import Find, turns
from compile_wiki.extract.offline.from_assistant import from_assistant
from compile_wiki.extract.offline.from_person import from_person
from compile_wiki.extract.offline.statements import files_in, finished
from compile_wiki.extract.standing import Messages
from compile_wiki.extract.topics import topic_of
from compile_wiki.sources.commands import actions
from compile_wiki.sources.digest import Failure, Line
from compile_wiki.sources.failures import ERROR_BREAK

_MAX_PROPOSALS: dict[Role, int] = {"user": 4, "assistant": 2, "tool": 2}  # For one session's lines.
_TRUST: dict[Role, Trust] = {"user": "user", "assistant": "assistant", "tool": "observed"}


def extract(lines: Sequence[Line], failures: Sequence[Failure]) -> list[Candidate]:
    finds: list[Find] = []
    messages = Messages(lines)
    for turn in turns(lines):
        finds += from_person(turn, messages) if turn.lines[0].role == "user" else from_assistant(turn)
    verified = {line.id: line for line in lines if line.verified}
    for failure in failures:
        if failure.id in verified and not failure.routine:
            finds += _from_fix(failure, verified[failure.id])
    return [_candidate(find) for find in _worth_a_look(finds)]


def _from_fix(failure: Failure, line: Line) -> Iterator[Find]:
    steps, changes = actions(failure.command), failure.fix.count(", then ") + 1
    passing = failure.fix.startswith("Run `cd ") or cues.PASSING_ERROR.search(failure.error)
    if changes > 2 or not steps or passing:  # A long search proves little.
        return
    one_command = changes == 1 and not failure.fixed_files
    sets_variable = re.search(r"`(?:export )?[A-Z][A-Z\d_]+=", failure.fix)
    is_about_setup = one_command and (sets_variable or steps[-1].is_check)
    doubt = ""
    if not (is_about_setup or cues.SETUP_ERROR.search(failure.error)):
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
    yield Find(line, error, "pitfall", statement, fix=failure.fix, files=files, doubt=doubt)


def _worth_a_look(finds: list[Find]) -> list[Find]:
    """Each statement once a session, and only the likeliest proposals: nobody finishes a long review."""
    kept: dict[tuple[str, str], Find] = {}
    proposals: Counter[tuple[str, Role]] = Counter()
    for find in sorted(finds, key=lambda find: (bool(find.doubt), -find.score)):
        key, speaker = (find.line.session, wording(find.statement)), (find.line.session, find.line.role)
        if key not in kept and (not find.doubt or proposals[speaker] < _MAX_PROPOSALS[find.line.role]):
            kept[key] = find
            if find.doubt:
                proposals[speaker] += 1
    chosen = set(kept.values())
    return [find for find in dict.fromkeys(finds) if find in chosen]


def _candidate(find: Find) -> Candidate:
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
        model="offline",
    )
    return Candidate(learning, Evidence(line.id, find.quote, line.role, line.at, line.session, line.branch))
