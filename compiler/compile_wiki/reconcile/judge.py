"""How each new learning stands to its neighbours: by a model, in batches, and else by rules."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby

from compile_wiki.core.errors import BadReply, TooLarge
from compile_wiki.core.learning import Learning
from compile_wiki.core.templates import Template
from compile_wiki.core.text.lines import wording
from compile_wiki.llm.request import Model, Request, estimate_tokens
from compile_wiki.reconcile import rules
from compile_wiki.reconcile.neighbours import Neighbour
from compile_wiki.reconcile.rules import Relation

PAIRS_PER_CALL = 50
SCHEMA_TOKENS = 300


@dataclass
class Pair:
    new: Learning
    neighbour: Neighbour
    relation: Relation = "unsure"


def judge(pairs: list[Pair], model: Model | None, prompt: Template) -> None:
    """Set each pair's relation. Where the model gives no usable verdict, that of the rules stands."""
    for pair in pairs:
        pair.relation = rules.judge(pair.new, pair.neighbour)
    asked = [pair for pair in pairs if wording(pair.new.text()) != wording(pair.neighbour.learning.text())]
    if not model or not asked:
        return
    system = prompt.render()
    room = model.request_tokens - estimate_tokens(system) - SCHEMA_TOKENS
    with ThreadPoolExecutor(model.parallel_calls) as pool:
        list(pool.map(lambda batch: _ask(batch, model, system), _batches(asked, room)))


def _batches(pairs: list[Pair], room: int) -> Iterator[list[Pair]]:
    batch: list[Pair] = []
    for pair in pairs:
        if batch and (len(batch) == PAIRS_PER_CALL or estimate_tokens(_text([*batch, pair])) > room):
            yield batch
            batch = []
        batch.append(pair)
    yield batch


def _text(batch: list[Pair]) -> str:
    lines = []
    for new, numbered in groupby(enumerate(batch, 1), key=lambda item: item[1].new):
        lines.append(f"NEW: {new.text()}")
        lines += [f"  {number}. OLD: {pair.neighbour.learning.text()}" for number, pair in numbered]
    return "\n".join(lines)


def _ask(batch: list[Pair], model: Model, system: str) -> None:
    from compile_wiki.reconcile.schema import Verdicts  # Late, since pydantic is slow to import.

    try:
        reply = model.ask(Request("judge", system, _text(batch), Verdicts))
    except BadReply as error:
        if isinstance(error, TooLarge) and (half := len(batch) // 2):
            _ask(batch[:half], model, system)
            _ask(batch[half:], model, system)
        return
    for verdict in reply.verdicts:
        if 1 <= verdict.number <= len(batch):
            pair = batch[verdict.number - 1]
            # A merge would lose a correction for good, so words that prove a reversal outweigh the model.
            if pair.relation != "supersedes" or verdict.relation == "distinct":
                pair.relation = verdict.relation
