"""Time finding and queueing the new commits of a made-up history. No model is called.

Usage: python benchmarks/commits.py
"""

import resource
import statistics
import subprocess
from contextlib import closing
from dataclasses import replace

from common import scratch_project

from compile_wiki.pipeline.intake import Intake
from compile_wiki.pipeline.work import work_for
from compile_wiki.store import open_store

HISTORIES, NEW, RUNS = (5_000, 50_000), (0, 10, 100, 1_000, 10_000), 5


def add_commits(root, first, count):
    """Each changes one of 500 files, and every third gives a reason."""
    stream = []
    for number in range(first, first + count):
        reason = f"\n\nStep {number} ran twice, because the retry forgot it." if number % 3 == 0 else ""
        message = f"Change step {number}{reason}"
        stream += ["commit refs/heads/main", f"committer A <a@localhost> {1_500_000_000 + number * 60} +0000"]
        stream += [f"data {len(message)}", message]
        if number == first and first:
            stream.append("from refs/heads/main^0")
        stream += [f"M 644 inline part{number % 20}/{number % 500}.py", "data <<END", str(number), "END"]
    script = "".join(f"{line}\n" for line in stream)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=script, text=True, check=True)


def cpu_seconds():
    """Ours and git's. Unlike the clock, they change little on a busy machine."""
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(one.ru_utime + one.ru_stime for one in used)


def read(project, store):
    """Return the CPU seconds that it took, and how many messages it queued."""
    before = store.db.value("SELECT count(*) FROM seen")
    started = cpu_seconds()
    intake = Intake(project, store, work_for(project, store, []))
    for path in intake.in_order():
        intake.read(path)
    seconds = cpu_seconds() - started
    store.db.run("DELETE FROM chunks")  # As if they had been compiled.
    return seconds, store.db.value("SELECT count(*) FROM seen") - before


def measure(history):
    with scratch_project() as project, open_store(project) as store:
        project = replace(project, settings=replace(project.settings, provider="anthropic", commits=True))
        add_commits(project.root, 0, history)
        seconds, queued = read(project, store)
        print(f"{history:,} commits, first reading: {seconds * 1000:,.0f} ms, {queued:,} queued")
        added = 0
        for new in NEW:
            add_commits(project.root, history + added, new - added)
            added, times = new, []
            for _ in range(RUNS):
                with closing(store.copy()) as scratch:
                    seconds, queued = read(project, scratch)
                times.append(seconds)
            print(f"  {new:,} new: {statistics.median(times) * 1000:,.0f} ms, {queued:,} queued")


if __name__ == "__main__":
    for history in HISTORIES:
        measure(history)
