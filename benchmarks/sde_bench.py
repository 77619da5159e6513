"""Whether each sde-bench task's final rule survives compiling, in either order of its sessions.

    python benchmarks/sde_bench.py DATA REPLIES [--save FILE]

REPLIES is a folder of requests and replies, as `compile-wiki eval --replies` uses. `--save` writes the
learnings, for prompt_recall.py.
"""

import argparse
import json
import re
import sys
from pathlib import Path

from compile_wiki.core.config import Settings
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import read_jsonl
from compile_wiki.core.project import Project
from compile_wiki.evaluate.trial import Trial
from compile_wiki.store import open_store

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.transcripts import Session


def mentions(text, term):
    before = r"(?<![^\W_])" if term[0].isalnum() else ""
    after = r"(?!\d)" if term[-1].isdigit() else ""
    return re.search(before + re.escape(term.lower()) + after, text.lower())


def passes(task, text):
    return all(any(mentions(text, term) for term in group) for group in task["must_mention"])


def compiled(trial, task, order):
    with trial.scratch() as project, open_store(project) as store:
        sessions = []
        for number, turns in enumerate(task["conversations"], 1):
            at = f"2026-0{number}-01T10:00:00Z"
            sessions.append(
                Session("/home/dev/app", f"{task['id']}{number}", at, folder=project.root / "sessions")
            )
            for turn in turns:
                getattr(sessions[-1], turn["role"])(turn["text"])
        for session in sessions[::order]:
            trial.learn(project, store, session.path)
        return [(learning, store.learnings.evidence(learning.id)) for learning in store.learnings.all()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("replies", type=Path)
    parser.add_argument("--save", type=Path)
    args = parser.parse_args()
    trial = Trial(Project(args.replies, args.replies / "home", Settings()), [], args.replies, record=False)
    tasks = [task for _, task in read_jsonl(args.data / "recall/sde-bench/tasks.jsonl")]
    report, saved = [], {}
    for name, order in (("newest first", -1), ("oldest first", 1)):
        survived = together = stale = 0
        for task in tasks:
            learnings = compiled(trial, task, order)
            saved[task["id"]] = [{**vars(one), "evidence": list(map(vars, seen))} for one, seen in learnings]
            active = [learning.text() for learning, _ in learnings if learning.status == "active"]
            failing = [text for text in active if not passes(task, text)]
            old = [text for text in failing if any(mentions(text, term) for term in task["stale_terms"])]
            survived, stale = survived + (failing != active), stale + len(old)
            together += passes(task, " ".join(active))
            report += [f"  {task['id']} stale: {text}" for text in old]
            report += [f"  {task['id']} lost: {active}"] * (failing == active)
        report.append(f"{name}: {survived} of {len(tasks)} survive in one statement")
        report.append(f"{name}: {together} survive in the active statements together, {stale} are stale")
    try:
        trial.refuse_if_unanswered()
    except CompileWikiError as error:
        sys.exit(str(error))
    print(*report, sep="\n")
    if args.save:
        args.save.write_text(json.dumps(saved), encoding="utf-8")


if __name__ == "__main__":
    main()
