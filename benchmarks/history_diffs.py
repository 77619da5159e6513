"""For history.py: how many lines of the wiki one more session changes.

Each session is compiled on its own copy of the store and the pages, so that all can run at once.
"""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from difflib import ndiff


def start(home, wiki, transcripts, scratch):
    """Copy the state now, and return a future for each transcript's figures."""
    for number in range(len(transcripts)):
        shutil.copytree(home, scratch / str(number) / "home", ignore=shutil.ignore_patterns("spool"))
        shutil.copytree(wiki, scratch / str(number) / "wiki")
    pool = ThreadPoolExecutor(len(transcripts))
    return [pool.submit(measure, path, scratch / str(number)) for number, path in enumerate(transcripts)]


def measure(transcript, copy):
    """Compile the session, and then the same session again, which has nothing new."""
    variables = os.environ | {"COMPILE_WIKI_HOME": copy / "home", "COMPILE_WIKI_WIKI": copy / "wiki"}
    command = [sys.executable, "-m", "compile_wiki", "run", transcript, "--yes", "--json"]
    figures = {"session": transcript.stem}
    for name in ("first", "again"):
        before = pages_in(copy / "wiki")
        run = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
        lines = changed_lines(before, pages_in(copy / "wiki"))
        figures[name] = {"lines": lines, "error": run.stderr if run.returncode else ""}
        figures[name]["run"] = json.loads(run.stdout or "{}")
    return figures


def pages_in(wiki):
    return {path.name: path.read_text(encoding="utf-8").splitlines() for path in wiki.glob("*.md")}


def changed_lines(before, after):
    """Those added and those removed, so a reworded line counts twice."""
    return [
        line
        for name in sorted(before.keys() | after.keys())
        for line in ndiff(before.get(name, []), after.get(name, []))
        if line[0] in "+-"
    ]
