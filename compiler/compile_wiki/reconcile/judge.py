"""How each new learning stands to its neighbours: by a model, in batches, and else by rules."""

from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

from compile_wiki.core.errors import BadReply, TooLarge
from compile_wiki.core.templates import Template
from compile_wiki.core.text.lines import wording
from compile_wiki.llm.request import Model, Request, batches, estimate_tokens
from compile_wiki.reconcile.neighbours import Pair

PAIRS_PER_CALL = 50
SCHEMA_TOKENS = 300


def judge(pairs: list[Pair], model: Model | None, prompt: Template) -> None:
    """Have the model set each pair's relation. Where it gives no usable verdict, that of the rules stands."""
    asked = [pair for pair in pairs if wording(pair.new.text()) != wording(pair.old.text())]
    if not model or not asked:
        return
    system = prompt.render()
    room = model.request_tokens - estimate_tokens(system) - SCHEMA_TOKENS
    calls = batches(asked, lambda batch: estimate_tokens(_text(batch)) <= room, PAIRS_PER_CALL)
    with ThreadPoolExecutor(model.parallel_calls) as pool:
        list(pool.map(lambda batch: _ask(batch, model, system), calls))


def _text(batch: list[Pair]) -> str:
    lines = []
    for new, numbered in groupby(enumerate(batch, 1), key=lambda item: item[1].new):
        lines.append(f"NEW: {new.text()}")
        lines += [f"  {number}. OLD: {pair.old.text()}" for number, pair in numbered]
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
