"""The time of a search in a process that has searched before, as the MCP server's are.

    python benchmarks/search.py [LEARNINGS]

Each search locks, opens and closes the index of the project and that of the user's profile.
"""

import random
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from common import BARE_PYTHON, fill_store, scratch_project

from compile_wiki.actions.search import Filters, search
from compile_wiki.core import config
from compile_wiki.core.config import Settings
from compile_wiki.index import embeddings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.mcp_client import McpClient

RUNS = 40


def seconds(function, *args, **options):
    started = time.perf_counter()
    function(*args, **options)
    return time.perf_counter() - started


def report(name, ask, queries):
    own, bare = [], []
    for query in queries:
        bare.append(seconds(subprocess.run, BARE_PYTHON))
        own.append(seconds(ask, query))
    median, start = statistics.median(own), statistics.median(bare)
    print(f"{name:18}{median / start:5.1f}x {median * 1000:6.1f} ms against {start * 1000:.1f} ms")


def main(count):
    model = embeddings.model_folder(Settings().embedding_model)
    if not model:
        sys.exit("This needs the embedding model: run `compile-wiki doctor --download`.")
    with scratch_project() as project:
        project = replace(project, settings=Settings(embedding_model=str(model)))
        learnings = random.Random(0).sample(fill_store(project, count), RUNS)
        fill_store(project.profile(), 20)
        queries = [" ".join(learning.statement.split()[2:7]) for learning in learnings]
        print(f"{count:,} learnings, indexed in {seconds(search, project, queries[0]):.1f} s")
        if limitation := search(project, queries[0]).limitation:
            sys.exit(limitation)
        ways = {
            "words and meaning": {},
            "keywords only": {"keyword": True},
            "one kind": {"filters": Filters(kind="decision")},
            "one topic": {"filters": Filters(topic=learnings[0].topic)},
            "one file": {"filters": Filters(file=learnings[0].files[0])},
        }
        for name, options in ways.items():
            report(name, partial(search, project, **options), queries)
        config.save(project.home, {"embedding_model": str(model)})
        with McpClient() as server:
            server.call("search_memory", query=queries[0])
            report("through MCP", lambda query: server.call("search_memory", query=query), queries)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
