"""Run `guard suggest` on a compiled history, and write a sheet on which a reader can judge its guards.

python benchmarks/guard_suggestions.py LEARNINGS SESSIONS REPOSITORY --out FOLDER [--labels FILE]

LEARNINGS is the output of `list --all --json` after the history. The provider comes from the environment.
The store is made under FOLDER, where replies stay cached.
"""

import argparse
import json
from dataclasses import fields
from pathlib import Path

from compile_wiki.actions.suggest import suggest
from compile_wiki.agents import source_of
from compile_wiki.core.config import from_environment
from compile_wiki.core.learning import Evidence, Learning, fingerprint
from compile_wiki.core.project import Project
from compile_wiki.core.text.lines import clip, one_line
from compile_wiki.store import open_store

SAMPLED = 10


def load(project, learnings, transcripts):
    names = {one.name for one in fields(Learning)}
    with open_store(project) as store, store.db.transaction(), store.learnings.change("import"):
        for saved in learnings:
            said_at = max((seen["at"] for seen in saved["evidence"]), default="")
            known = {name: value for name, value in saved.items() if name in names}
            store.learnings.save(Learning(**{"said_at": said_at, **known}))
            for seen in saved["evidence"]:
                store.learnings.add_evidence(saved["id"], Evidence(fingerprint(*seen.values()), **seen))
        for path in transcripts:
            store.queue.advance(str(path), [0, 0], {}, [])


def prompts_in(transcripts, history):
    prompts = {}
    for path in transcripts:
        for line in source_of(path).read(path, {}, history.redact, history.root).lines:
            if line.role == "user":
                prompts.setdefault(line.session, []).append(line)
    return prompts


def sheet(labels, kept, history, prompts):
    yield "# Enforceable repeats\n"
    for label in labels:
        if label["enforceable"]:
            yield f"{label['id']}: {label['statement']}"
    yield "\n# Guards"
    for number, one in enumerate(kept, 1):
        yield f"\n## G{number}\nRule: {one.rule.statement}\nGuard: {json.dumps(one.guard)}"
        yield f"Firings: {len(one.firings)}"
        sample = sorted(one.firings, key=lambda firing: fingerprint(firing.act.id))[:SAMPLED]
        for place, firing in enumerate(sample, 1):
            said = [line.text for line in prompts.get(firing.act.session, []) if line.at <= firing.act.at]
            yield f"  G{number}.{place} User: {clip(one_line(said[-1]), 300) if said else '(nothing)'}"
            yield f"      Fired on: {history.describe(one.guard, firing)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("learnings", "sessions", "repository"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--labels", type=Path, help="The history's repeats.jsonl.")
    given = parser.parse_args()
    project = Project.at(given.repository.resolve(), given.out.resolve() / "home", from_environment())
    transcripts = sorted(given.sessions.resolve().glob("*.jsonl"))
    if not project.store_path.exists():
        load(project, json.loads(given.learnings.read_text(encoding="utf-8")), transcripts)
    result = suggest(project, lambda cost: True)
    if result.error:
        raise result.error
    for one in result.drafts:
        print(one.rule.id, len(one.firings), json.dumps(one.guard), one.dropped or "kept")
    kept, history = [one for one in result.drafts if not one.dropped], result.history
    print(f"{result.rules} rules, {len(result.drafts)} drafts, {len(kept)} kept.")
    print(f"{history.calls} calls in {len(history.sessions)} sessions. {result.usage}")
    labels = given.labels.read_text(encoding="utf-8").splitlines() if given.labels else []
    lines = sheet(map(json.loads, labels), kept, history, prompts_in(transcripts, history))
    (given.out / "review.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
