"""Syncing one change must cost about the same in a large store as in a small one.

    python benchmarks/sync.py

Two machines share a bare repository on this disk. Times are medians of five whole processes, as CPU time with
that of git, so that a busy machine changes them little.
"""

import os
import resource
import statistics
import subprocess
import sys
from pathlib import Path

from common import fill_store, made_up_learnings, scratch_project

COMMAND = str(Path(sys.executable).with_name("compile-wiki"))


def git(*args):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    return subprocess.run(["git", *identity, *args], check=True, capture_output=True, text=True).stdout


def cpu_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def timed(user, *args):
    env = os.environ | {"HOME": str(user), "USERPROFILE": str(user)}
    started = cpu_seconds()
    subprocess.run([COMMAND, *args], cwd=user / "shop", env=env, check=True, capture_output=True)
    return cpu_seconds() - started


def measure(size):
    new = [learning.statement for learning in made_up_learnings(10_005)][10_000:]
    with scratch_project() as project:
        laptop = project.root.parent
        desktop, remote = laptop / "desktop", laptop / "remote.git"
        git("commit", "--allow-empty", "-m", "Start")
        git("clone", ".", desktop / "shop")
        git("init", "--bare", remote)
        fill_store(project, size)
        first = [timed(user, "sync", remote, "--yes") for user in (laptop, desktop)]
        print(
            f"With {size:,} learnings, a first sync sends in {first[0]:.1f} s, receives in {first[1]:.1f} s."
        )
        seconds = {"send one change": [], "receive one change": [], "nothing new": []}
        for statement in new:
            timed(laptop, "remember", statement)
            seconds["send one change"].append(timed(laptop, "sync"))
            seconds["receive one change"].append(timed(desktop, "sync"))
            before = git("ls-remote", remote)
            seconds["nothing new"].append(timed(desktop, "sync"))
            assert git("ls-remote", remote) == before, "a sync with nothing new made a commit"
    return {name: statistics.median(times) for name, times in seconds.items()}


if __name__ == "__main__":
    small, large = measure(1000), measure(10_000)
    print("10,000 against 1,000 learnings; at most 1.5x:")
    for name in small:
        print(
            f"  {name:<20}{large[name] / small[name]:.2f}x ({large[name]:.2f} s against {small[name]:.2f} s)"
        )
