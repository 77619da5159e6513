"""Cost must follow new input, and the quick commands must stay quick.

    python benchmarks/scale.py [compile] [commands] [backfill] [--history TRANSCRIPTS REPOSITORY]

Each figure is a ratio measured in one run, of whole processes. The provider is a scripted loopback server
behind the real Anthropic SDK. The embedding model is used if it has been downloaded.

`commands` times `search` and `remember` with 10,000 made-up learnings, and with `--history` also after an
offline compile of that folder of transcripts into a clone of that repository.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

from common import fill_store, made_up_learnings, scratch_project, time_command

from compile_wiki.core.config import Settings
from compile_wiki.index.embeddings import model_folder

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.models import ScriptedProvider, item
from support.provider import Delay
from support.transcripts import Session

COMMAND = [str(Path(sys.executable).with_name("compile-wiki"))]
MODEL = model_folder(Settings().embedding_model)


def use(provider, **settings):
    settings |= {"provider": "anthropic", "base_url": provider.url, "api_key": "dummy"}
    settings["embedding_model"] = MODEL or ""
    os.environ.update({f"COMPILE_WIKI_{name.upper()}": str(value) for name, value in settings.items()})


def timed_run():
    started = time.perf_counter()
    subprocess.run([*COMMAND, "run", "--yes"], check=True, capture_output=True)
    return time.perf_counter() - started


def compile_into(size):
    """The median seconds and request bytes of five compiles that each learn three things."""
    new = [learning.statement for learning in made_up_learnings(10_018)][10_000:]
    with scratch_project() as project, ScriptedProvider() as provider:
        topic = fill_store(project, size)[0].topic
        use(provider)
        provider.items, seconds, sent = [item(text, topic=topic) for text in new], [], []
        for round in range(6):
            Session(project.root, str(round)).user(" ".join(new[round::6])).assistant("Understood.")
            provider.requests.clear()
            seconds.append(timed_run())
            sent.append(sum(request.size for request in provider.requests))
    return statistics.median(seconds[1:]), statistics.median(sent[1:])  # The first builds the index.


def compile():
    (small, few), (large, many) = compile_into(1000), compile_into(10_000)
    print(f"One session into 10,000 against 1,000 learnings{'' if MODEL else ', keywords only'}:")
    print(f"  time {large / small:.2f}x ({large:.1f} s against {small:.1f} s); at most 1.5x")
    print(f"  request bytes {many / few:.2f}x ({many:,} against {few:,}); at most 1.2x")


def commands(history):
    with scratch_project() as project:
        fill_store(project, 1000)
        for number in range(2000):
            Session(project.root, str(number)).user(f"Look at part {number}.").assistant("It is fine.")
        subprocess.run([*COMMAND, "init", "--yes", "--no-download"], check=True, capture_output=True)
        print("With 2,000 transcripts on disk, against `python -c pass`; at most 20x:")
        for name in ("run", "status", "--help"):
            print(f"  {name:<7}", time_command([*COMMAND, name], runs=20))
    if not MODEL:
        sys.exit("`search` needs the embedding model: run `compile-wiki doctor --download`.")
    if history:
        transcripts, repository = history
        with scratch_project() as project:
            subprocess.run(["git", "pull", "-q", repository], check=True)
            os.environ.update(COMPILE_WIKI_PROVIDER="offline", COMPILE_WIKI_EMBEDDING_MODEL=str(MODEL))
            subprocess.run([*COMMAND, "run", "--yes", transcripts], check=True, capture_output=True)
            print("After an offline compile of the history:")
            search_and_remember("how do we fix an unused import")
    with scratch_project() as project:
        os.environ["COMPILE_WIKI_EMBEDDING_MODEL"] = str(MODEL)
        statement = fill_store(project, 10_000)[0].statement
        print("With 10,000 learnings:")
        search_and_remember(" ".join(statement.split()[2:7]))


def search_and_remember(query):
    search = [*COMMAND, "search", query]
    first = subprocess.run(search, check=True, capture_output=True, text=True)  # It builds the index.
    if first.stderr or "Nothing matches" in first.stdout:
        sys.exit(f"The search does not work in full: {first.stderr or first.stdout}")
    print("  search, at most 40x  ", time_command(search, runs=20))

    rules = (f"Service {number} is released by team {number}." for number in count(1))
    remember = [*COMMAND, "remember", next(rules)]

    def next_rule():
        remember[-1] = next(rules)  # One that is known already would leave less to do.

    print("  remember, at most 20x", time_command(remember, runs=20, after=next_rule))


def backfill():
    rules, seconds = [learning.statement for learning in made_up_learnings(100)], []
    for parallel_calls in (0, 1):
        with scratch_project() as project, ScriptedProvider() as provider:
            provider.items = [item(rule) for rule in rules]
            provider.answer = lambda request, answer=provider.answer: Delay(2, answer(request))
            for number in range(200):
                Session(project.root, str(number)).user(f"Part {number}. {rules[number // 2] * (number % 2)}")
            use(provider, parallel_calls=parallel_calls)
            seconds.append(timed_run())
    fast, slow = seconds
    print(f"200 transcripts at 2 s a call: {slow / fast:.1f}x faster ({fast:.0f} s against {slow:.0f} s)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*", default=["compile", "commands", "backfill"])
    parser.add_argument("--history", nargs=2, type=os.path.abspath)
    args = parser.parse_args()
    if "compile" in args.names:
        compile()
    if "commands" in args.names:
        commands(args.history)
    if "backfill" in args.names:
        backfill()
