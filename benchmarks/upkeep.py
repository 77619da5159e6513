"""Time the free check and `lint` on 10,000 learnings, each of which names a file and a symbol.

Usage: python benchmarks/upkeep.py
"""

import subprocess
import time

from common import made_up_learnings, scratch_project

from compile_wiki.pipeline import publish
from compile_wiki.store import open_store
from compile_wiki.upkeep import findings, staleness

LEARNINGS, FILES = 10_000, 1000


def commit(root):
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@localhost"]
    for args in (["add", "."], ["commit", "-qm", "Change"]):
        subprocess.run(["git", *identity, *args], cwd=root, check=True)


def timed(label, action, project, store):
    started = time.perf_counter()
    action(project, store)
    seconds = time.perf_counter() - started
    stale = sum(learning.stale for learning in store.learnings.all())
    print(f"{label}: {seconds * 1000:,.0f} ms, {stale} stale")


def main():
    with scratch_project() as project, open_store(project) as store:
        for file in range(FILES):
            lines = [f"def step_{number}(): pass\n" for number in range(file, LEARNINGS, FILES)]
            (project.root / f"part{file}.py").write_text("".join(lines))
        commit(project.root)
        with publish.editing(project, store, "import"):
            for number, learning in enumerate(made_up_learnings(LEARNINGS)):
                learning.statement += f" See `step_{number}`."
                learning.files = [f"part{number % FILES}.py"]
                store.learnings.save(learning)
        timed("First check", staleness.check, project, store)
        timed("No commit since", staleness.check, project, store)
        (project.root / "part0.py").unlink()
        commit(project.root)
        timed("After a commit that deletes a file", staleness.check, project, store)
        timed("lint", findings.in_wiki, project, store)


if __name__ == "__main__":
    main()
