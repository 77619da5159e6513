"""How often the old statement of a related pair is among the new one's five neighbours.

    python benchmarks/neighbours.py DATA

The 1,000 other learnings are the old statements of the other pairs, the learnings extracted from the
public transcripts, and sentences from sde-bench's conversations about code.
"""

import argparse
import json
import random
import re
import tempfile
from pathlib import Path

from compile_wiki.core.config import Settings
from compile_wiki.core.files import asset, read_jsonl
from compile_wiki.core.learning import Learning, make_id
from compile_wiki.core.project import Project
from compile_wiki.index.chroma import Index
from compile_wiki.reconcile import neighbours
from compile_wiki.store import open_store


def learning(statement):
    return Learning(make_id(statement), "convention", statement, "2026-01-01T00:00:00.000Z")


def others(data):
    extracted = [
        one["statement"] for _, row in read_jsonl(data / "replies.jsonl") for one in row["learnings"]
    ]
    decoys = json.loads((data / "recall/sde-bench/decoys.json").read_text(encoding="utf-8"))
    text = " ".join(turn["text"] for decoy in decoys for turn in decoy["turns"])
    sentences = sorted({s for s in re.split(r"(?<=[.?!])\s+", text) if 6 <= len(s.split()) <= 20})
    return extracted + random.Random(0).sample(sentences, 1000 - len(extracted))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    pairs = [pair for _, pair in read_jsonl(asset("fixtures/eval/pairs.jsonl"))]
    related = [pair for pair in pairs if pair["relation"] != "distinct"]
    statements = others(parser.parse_args().data) + [pair["old"] for pair in pairs]
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(scratch), Path(scratch, "home"), Settings())
        with open_store(project) as store:
            with store.db.transaction():
                for statement in statements:
                    store.learnings.save(learning(statement))
            for label, index in (("keywords only", None), ("with embeddings", Index(project, store))):
                missed = []
                for pair in related:
                    found = neighbours.find([learning(pair["new"])], store, index)
                    if pair["old"] not in [close.old.statement for close in found]:
                        missed.append(pair["new"])
                print(
                    f"{label}: {len(related) - len(missed)} of {len(related)}",
                    index.limitation if index else "",
                )
                print(*(f"  missed: {statement}" for statement in missed), sep="\n")


if __name__ == "__main__":
    main()
