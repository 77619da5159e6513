"""Find learnings with no model: activate what the wording leaves in no doubt, and propose the rest."""

from collections import Counter
from collections.abc import Sequence

from compile_wiki.core.learning import Candidate, Learning, Role, Trust, make_id
from compile_wiki.core.text.lines import wording
from compile_wiki.extract.offline.finds import Find, turns
from compile_wiki.extract.offline.fixes import from_fixes
from compile_wiki.extract.offline.from_assistant import from_assistant
from compile_wiki.extract.offline.from_person import from_person
from compile_wiki.extract.offline.statements import files_in
from compile_wiki.extract.standing import Messages
from compile_wiki.extract.topics import topic_of
from compile_wiki.sources.digest import PLAN, Failure, Line

_MAX_PROPOSALS: dict[Role, int] = {"user": 4, "assistant": 2, "tool": 2}  # For one session's lines.
_TRUST: dict[Role, Trust] = {"user": "user", "assistant": "assistant", "tool": "observed"}


def extract(lines: Sequence[Line], failures: Sequence[Failure]) -> list[Candidate]:
    finds: list[Find] = []
    lines = [line for line in lines if line.lead != PLAN]  # Only a model can tell what lasts in a plan.
    messages = Messages(lines)
    for turn in turns(lines):
        if turn.lines[0].role == "user":
            finds += from_person(turn, messages)
        else:
            finds += from_assistant(turn)
    finds += from_fixes(lines, failures)
    return [_candidate(find) for find in _worth_a_look(finds)]


def extract_fixes(lines: Sequence[Line], failures: Sequence[Failure]) -> list[Candidate]:
    return [_candidate(find) for find in _worth_a_look(list(from_fixes(lines, failures)))]


def _worth_a_look(finds: list[Find]) -> list[Find]:
    """Each statement once a session, and only the likeliest proposals: nobody finishes a long review."""
    kept: dict[tuple[str, str], Find] = {}
    proposals: Counter[tuple[str, Role]] = Counter()
    for find in sorted(finds, key=lambda find: (bool(find.doubt), -find.score)):
        session, role = find.line.session, find.line.role
        key = session, wording(find.statement)
        if key in kept:
            continue
        if find.doubt:
            if proposals[session, role] >= _MAX_PROPOSALS[role]:
                continue
            proposals[session, role] += 1
        kept[key] = find
    chosen = set(kept.values())
    return [find for find in dict.fromkeys(finds) if find in chosen]


def _candidate(find: Find) -> Candidate:
    line = find.line
    learning = Learning(
        id=find.id or make_id(line.id, wording(find.statement)),
        kind=find.kind,
        statement=find.statement,
        said_at=line.at,
        why=find.why,
        fix=find.fix,
        topic=find.topic or topic_of(f"{find.statement} {find.fix}"),
        files=list(find.files) or files_in(find.statement),
        importance=_importance(find),
        trust=_TRUST[line.role],
        status="proposed" if find.doubt else "active",
        note=find.doubt,
        model="offline",
    )
    evidence = line.evidence(find.quote, line.role)
    return Candidate(learning, evidence, guess=find.score if find.is_guess else 0)


def _importance(find: Find) -> int:
    if find.minor:
        return 2
    return 4 if find.line.role == "user" and not find.doubt else 3
