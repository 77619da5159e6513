"""Labelled cases: `gold.jsonl` for transcripts and `pairs.jsonl` for the judge."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints, ValidationError

from compile_wiki.agents import source_of
from compile_wiki.core.errors import CompileWikiError, UsageError
from compile_wiki.core.files import make_private, read_jsonl, read_text, write_text
from compile_wiki.core.learning import Evidence, Learning
from compile_wiki.extract.standing import plain
from compile_wiki.hook.shared.keywords import content_words
from compile_wiki.store import Store

GOLD, PAIRS = "gold.jsonl", "pairs.jsonl"
TERMS = 3  # The most words that a label made from a review asks for.

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Row = TypeVar("Row", bound=BaseModel)


class Label(BaseModel):
    statement: Text
    must_mention: list[Annotated[list[Text], Field(min_length=1)]] = Field(min_length=1)
    evidence_uuid: str = ""
    evidence_quote: str = ""

    def matches(self, text: str) -> bool:
        """Kinds overlap too much to be scored, so only the words count."""
        return all(any(term.lower() in text.lower() for term in group) for group in self.must_mention)


class Case(BaseModel):
    transcript: Text  # A file, or a folder of sessions that are compiled together.
    learnings: list[Label]
    stale: list[Label] = []  # Said in the transcript, and not to be active at its end.


class LabelledPair(BaseModel):
    old: Text
    new: Text
    relation: Annotated[
        Literal["same", "refines", "supersedes", "distinct"],
        BeforeValidator(lambda v: str(v).strip().lower()),
    ]


@dataclass
class Cases:
    folder: Path
    transcripts: list[Case] = field(default_factory=list)
    pairs: list[LabelledPair] = field(default_factory=list)

    def path_of(self, case: Case) -> Path:
        return self.folder / case.transcript.replace("\\", "/")


def load(folder: Path) -> Cases:
    cases = Cases(folder)
    for place, case in _rows(folder / GOLD, Case):
        _check(case, cases.path_of(case), place)
        cases.transcripts.append(case)
    cases.pairs = [pair for _, pair in _rows(folder / PAIRS, LabelledPair)]
    if not cases.transcripts and not cases.pairs:
        raise UsageError(f"{folder} has no cases. Give a folder that holds {GOLD}, {PAIRS} or both.")
    return cases


def _rows(path: Path, schema: type[Row]) -> Iterator[tuple[str, Row]]:
    if not path.is_file():
        return
    for place, row in read_jsonl(path):
        try:
            yield place, schema.model_validate(row)
        except ValidationError as error:
            first = error.errors()[0]
            name = ".".join(map(str, first["loc"]))
            raise CompileWikiError(f"{place}: `{name}`: {first['msg']}. Mend that label.") from None


def _check(case: Case, transcript: Path, place: str) -> None:
    if not transcript.exists():
        raise CompileWikiError(f"{place}: {transcript} does not exist. Paths are relative to {GOLD}.")
    files = sorted(transcript.rglob("*.jsonl")) if transcript.is_dir() else [transcript]
    for label in case.learnings:
        uuid, quote = label.evidence_uuid, plain(label.evidence_quote)
        lines = [line for file in files for line in read_text(file).split("\n") if uuid in line]
        if not lines:
            raise CompileWikiError(f"{place}: {transcript.name} has no line {uuid}. Mend `evidence_uuid`.")
        if any(quote in plain(_decoded(line, uuid)) for line in lines):
            continue
        # A quote from a review is a quote from the digest, which words some things its own way.
        digest = [line for file in files for line in source_of(file).read(file, {}, str, file.parent).lines]
        if uuid or not any(quote in plain(str(line)) for line in digest):
            where = f"line {uuid} of {transcript.name}" if uuid else transcript.name
            raise CompileWikiError(f"{place}: {label.evidence_quote!r} is not in {where}. Mend the quote.")


def _decoded(line: str, uuid: str) -> str:
    """All the strings in a line, unless it only refers to the uuid as its parent."""
    try:
        record = json.loads(line)
        return " ".join(_strings(record)) if uuid in ("", record.get("uuid")) else ""
    except (ValueError, RecursionError, AttributeError):
        return ""


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


def write_cases(store: Store, folder: Path) -> int:
    """Make cases from what a person kept, edited and rejected. Return how many had no transcript left."""
    cases: dict[str, dict[str, list[Any]]] = defaultdict(lambda: {"learnings": [], "stale": []})
    expired = 0
    for learning in store.learnings.all("active", "retired"):
        evidence = store.learnings.evidence(learning.id)
        if not evidence or not (learning.reviewed or learning.status == "retired"):
            continue
        transcript = store.queue.transcript_of(evidence[0].line)
        if not transcript or not Path(transcript).is_file():
            expired += 1
        else:
            verdict = "stale" if learning.status == "retired" else "learnings"
            cases[transcript][verdict].append(_label(learning, evidence[0]))
    if not cases:
        raise CompileWikiError(
            "There are no reviews whose transcripts still exist. Keep, edit or reject some learnings with "
            "`compile-wiki review` first."
        )
    rows = [json.dumps({"transcript": path, **labels}, ensure_ascii=False) for path, labels in cases.items()]
    write_text(make_private(folder) / GOLD, "\n".join(rows) + "\n")
    return expired


def _label(learning: Learning, evidence: Evidence) -> dict[str, Any]:
    """A label that asks for the words that the statement shares with its quote, numbers first."""
    own, quoted = content_words(learning.statement), content_words(evidence.quote)
    shared = [word for word in own if word in quoted] or own or [learning.statement]
    terms = sorted(shared, key=lambda word: (not word.isdigit(), -len(word)))[:TERMS]
    return {
        "kind": learning.kind,
        "statement": learning.statement,
        "must_mention": [[term[:6] if term.isalpha() else term] for term in terms],
        "evidence_quote": "" if "[redacted]" in evidence.quote else evidence.quote,
    }
