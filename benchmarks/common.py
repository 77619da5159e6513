"""For timing commands: a scratch user, a made-up store, and a timer that compares with a bare Python."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from unittest.mock import patch

from compile_wiki.core.learning import KINDS, Learning, make_id
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.pipeline import publish
from compile_wiki.store import open_store

BARE_PYTHON = [sys.executable, "-c", "pass"]
# A child's peak memory starts from its parent's, so the parent has to be as small as can be.
PEAK_OF_CHILD = """import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
print(os.wait4(child, 0)[2].ru_maxrss, file=sys.stderr)"""


@contextmanager
def scratch_project():
    """An empty repository as the current directory, for a user with an empty home and no keys."""
    with tempfile.TemporaryDirectory() as scratch:
        user = Path(scratch).resolve()
        root, home = user / "shop", user / ".compile-wiki"
        variables = {"PATH": os.environ["PATH"], "HOME": str(user), "USERPROFILE": str(user)}
        with patch.dict(os.environ, variables, clear=True):
            subprocess.run(["git", "init", "-q", root], check=True)
            with chdir(root):
                yield Project.at(root, home)


def made_up_learnings(count):
    """Sentences of invented words, a few common and most rare, over 40 topics."""
    chance, now = random.Random(0), timestamp()
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    words = ["".join(chance.choices(syllables, k=3)) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for number in range(count):
        statement = " ".join(chance.choices(words, cum_weights=weights, k=12)).capitalize() + "."
        yield Learning(
            make_id(str(number)),
            chance.choice(KINDS),
            statement,
            now,
            topic=words[number % 40],
            files=[f"src/{words[number % 40]}/{words[number % 2000]}.py"],
            importance=chance.randint(1, 5),
            trust=chance.choice(("user", "observed", "assistant")),
        )


def fill_store(project, count):
    """Save and publish that many made-up learnings, and return them."""
    learnings = list(made_up_learnings(count))
    with open_store(project) as store, publish.editing(project, store, "import"):
        for learning in learnings:
            store.learnings.save(learning)
    return learnings


@dataclass(frozen=True)
class Timing:
    seconds: float
    bare_seconds: float
    megabytes: float

    @property
    def ratio(self):
        return self.seconds / self.bare_seconds

    def __str__(self):
        times = f"{self.seconds * 1000:7.1f} ms against {self.bare_seconds * 1000:.1f} ms"
        return f"{self.ratio:5.2f}x {times}  {self.megabytes:5.1f} MB"


def time_command(command, *, input=b"", runs=50, after=lambda: None):
    """Medians of runs that take turns with `python -c pass`, each until its pipes close.

    `after` is called, untimed, after each run of the command.
    """
    measured = [sys.executable, "-I", "-S", "-c", PEAK_OF_CHILD, *command]
    peak = int(subprocess.run(measured, input=input, capture_output=True).stderr.split()[-1])
    after()
    own, bare = [], []
    for _ in range(runs):
        _seconds(BARE_PYTHON, b"")  # After a pause, whatever runs first is slower.
        bare.append(_seconds(BARE_PYTHON, b""))
        own.append(_seconds(command, input))
        after()
    unit = 1 if sys.platform == "darwin" else 1024
    return Timing(statistics.median(own), statistics.median(bare), peak * unit / 1e6)


def _seconds(command, input):
    started = time.perf_counter()
    subprocess.run(command, input=input, capture_output=True, check=True)
    return time.perf_counter() - started
