"""Recall on LongMemEval-S, through `mine` and `search`.

    python benchmarks/longmemeval.py DATA [--keyword]

DATA is longmemeval-s.jsonl.gz, or a folder that holds it. Each question gets an index of its own. Each
session is a Markdown file with a neutral name, which holds every turn under a heading with its role.
Ranking was tuned on the questions at even positions, and those at odd positions are shown apart.
"""

import argparse
import gzip
import json
import sys
import tempfile
from pathlib import Path

from compile_wiki.actions.search import search
from compile_wiki.core.config import Settings
from compile_wiki.core.project import Project
from compile_wiki.search.mine import mine
from compile_wiki.search.ranking import LOOSE

TOP = 5


def write_sessions(question, folder):
    """Return each file's session id, which the product never sees."""
    folder.mkdir(parents=True)
    ids = {}
    for number, turns in enumerate(question["haystack_sessions"]):
        text = "".join(f"## {turn['role']}\n\n{turn['content']}\n\n" for turn in turns)
        path = folder / f"{number}.md"
        path.write_text(text, encoding="utf-8")
        ids[str(path)] = question["haystack_session_ids"][number]
    return ids


def recall(question, settings):
    """Whether any, and whether all, of the evidence sessions are in the top results."""
    with tempfile.TemporaryDirectory() as scratch:
        root, home = Path(scratch).resolve() / "sessions", Path(scratch) / "home"
        ids, project = write_sessions(question, root), Project(root, home, settings)
        mine(project, root)
        found = search(project, question["question"], limit=TOP)
    if found.limitation not in ("", LOOSE):
        sys.exit(found.limitation)
    top, evidence = {ids[result.source] for result in found.results}, set(question["answer_session_ids"])
    return bool(evidence & top), evidence <= top


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keyword", action="store_true", help="Use no embedding model.")
    args = parser.parse_args()
    path = next(args.data.rglob("longmemeval-s.jsonl.gz"), None) if args.data.is_dir() else args.data
    if not path or not path.is_file():
        parser.error(f"There is no longmemeval-s.jsonl.gz at {args.data}.")
    settings = Settings(embedding_model="") if args.keyword else Settings()
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        scores = [recall(json.loads(line), settings) for line in lines]
    for name, part in (("all", scores), ("even", scores[::2]), ("odd", scores[1::2])):
        some, every = (sum(score[at] for score in part) / (len(part) or 1) for at in (0, 1))
        print(f"{name:9}{len(part):4} questions  recall_any@{TOP} {some:6.1%}  recall_all@{TOP} {every:6.1%}")


if __name__ == "__main__":
    main()
