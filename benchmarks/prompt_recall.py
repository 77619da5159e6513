"""Whether the prompt hook delivers the right rule, and otherwise stays silent.

    python benchmarks/prompt_recall.py DATA [LEARNINGS]

LEARNINGS is the file that sde_bench.py saves. One store holds those of each task family and the real
projects' learnings. The prompts are the bug reports, then all that people typed in the real transcripts.

Without LEARNINGS, each rule is stood in for by the paragraph of its conversation that has most of its values,
filed under the task's module. The module is a stub that defines the function which the report asks to fix.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from pathlib import Path

from sde_bench import mentions, passes

from compile_wiki.agents.claude_code.read import read_transcript
from compile_wiki.core.config import Settings
from compile_wiki.core.files import read_jsonl
from compile_wiki.core.learning import Evidence, Learning, make_id
from compile_wiki.core.project import Project
from compile_wiki.hook.claude_code import Payload
from compile_wiki.hook.events import Call
from compile_wiki.hook.events.prompt import handle
from compile_wiki.pipeline import publish
from compile_wiki.store import open_store

AT = "2026-01-01T00:00:00.000Z"


def real_prompts(data):
    messages = defaultdict(dict)
    for path in sorted((data / "sessions/claude-code").rglob("*.jsonl")):
        for line in read_transcript(path, {}, str, path.parent).lines:
            if line.role == "user":
                messages[line.id.partition(".")[0]][line.id] = line.text
    return ["\n".join(parts.values()) for parts in messages.values()]


def stand_ins(tasks, root):
    saved = {}
    for task in tasks:
        parts = [part for turn in task["conversations"][-1] for part in turn["text"].split("\n\n")]
        prose = sorted((part for part in parts if "```" not in part), key=len)
        values = [
            sum(any(mentions(part, t) for t in group) for group in task["must_mention"]) for part in prose
        ]
        text = " ".join(prose[values.index(max(values))].split()[:70])
        learning = Learning(make_id(text), "decision", text, AT, files=[task["module"]])
        saved[task["id"]] = [{**vars(learning), "evidence": []}]
        module = root / task["module"]
        module.parent.mkdir(exist_ok=True)
        with module.open("a") as file:
            for name in re.findall(r"(?:Fix|Make) (\w+) (?:so|produce|follow)", task["bug_report"]):
                file.write(f"def {name}(): ...\n")
    return saved


def fill(store, data, saved):
    """Return each sde-bench learning by id, with its family. An amended task stands for its family."""
    rules = {}
    for task, learnings in saved.items():
        for fields in [] if f"{task}-amended" in saved else learnings:
            evidence, learning = fields.pop("evidence"), Learning(**fields)
            rules[learning.id] = task.removesuffix("-amended"), learning
            store.learnings.save(learning)
            for seen in evidence:
                store.learnings.add_evidence(learning.id, Evidence(**seen))
    for _, reply in read_jsonl(data / "replies.jsonl"):
        for item in reply["learnings"]:
            id = make_id(item["statement"])
            store.learnings.save(Learning(id, item["kind"], item["statement"], AT, item["why"]))
            store.learnings.add_evidence(id, Evidence(id, item["quote"], "user", AT))
    return rules


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("learnings", type=Path, nargs="?")
    args = parser.parse_args()
    tasks = [task for _, task in read_jsonl(args.data / "recall/sde-bench/tasks.jsonl")]
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(scratch), Path(scratch, "home"), Settings(wiki="wiki"))
        saved = json.loads(args.learnings.read_bytes()) if args.learnings else stand_ins(tasks, project.root)
        with open_store(project) as store, publish.editing(project, store, "import"):
            rules = fill(store, args.data, saved)
        prompts = [task["bug_report"] for task in tasks] + real_prompts(args.data)
        inputs = [json.dumps({"session_id": str(at), "prompt": prompt}) for at, prompt in enumerate(prompts)]
        contexts = [
            handle(Call(str(project.home), scratch, scratch, {}, Payload(raw.encode())))[0] for raw in inputs
        ]
    delivered = [
        [rules[id] for id in re.findall(r"(?m)^- \[(\w+)\]", text) if id in rules] for text in contexts
    ]
    right, whole, missed = 0, 0, []
    for task, told in zip(tasks, delivered, strict=False):
        own = [learning.text() for family, learning in told if task["id"].startswith(family)]
        right, whole = right + bool(own), whole + passes(task, " ".join(own))
        if not own:
            missed.append(task["id"])
    others = delivered[len(tasks) :]
    superseded = sum(learning.status != "active" for told in delivered for _, learning in told)
    print(f"Bug reports given a rule of their own task: {right} of {len(tasks)}")
    print(f"  missed: {', '.join(missed)}")
    print(f"  with every literal value of the final rule: {whole} of {len(tasks)}")
    print(f"Real prompts given no sde-bench rule: {others.count([])} of {len(others)}")
    print(f"Real prompts given nothing at all: {contexts[len(tasks) :].count('')} of {len(others)}")
    print(f"Superseded rules delivered: {superseded}")


if __name__ == "__main__":
    main()
