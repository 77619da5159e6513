"""Disturb a compile at its Nth step, run it again, and compare with a compile that was left alone.

A step is an SQL statement, a file operation, a connection or a subprocess. The disturbance is SIGKILL
or a full disk. The compile has to migrate the store, read an edit back, extract, judge, reflect,
write articles and pages, commit, and index if the embedding model is at hand.
"""

import contextlib
import io
import itertools
import multiprocessing
import os
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

from compile_wiki.actions.projects import current_project
from compile_wiki.cli import main
from compile_wiki.store import migrations
from support.models import ScriptedProvider, article, item
from support.transcripts import Session

FILE_EVENTS = ("os.rename", "os.remove", "os.mkdir", "socket.connect", "subprocess.Popen")
PRELOADED = ["support.crashes", "compile_wiki.pipeline.compile", "groq", "instructor", "jinja2", "filelock"]
RULES = [f"Always format {language} files." for language in ("Go", "Rust", "SQL", "YAML", "CSS", "Lua")]
OLD, NEW, OTHER = "Install packages with npm.", "Install packages with pnpm.", "Never deploy on Fridays."
ASKED = {"a": "did you update the changelog?", "b": "and is the changelog updated?"}
HABIT = "Update the changelog unasked."


def _reflect(request):
    ids = re.findall(r"(?m)^(\w+) \[remark", request.text)
    return {"operations": [{"type": "generalise", "ids": ids, "statement": HABIT}] if ids else []}


def _compile(environment, root, fault, step, report):
    """Runs in a process of its own. Sends the exit status, the output and the number of steps."""
    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    steps, connect = itertools.count(), sqlite3.connect

    def take_step(is_subprocess=False):
        if next(steps) == step:
            _disturb(fault, Path(root).parent, is_subprocess and step % 8)

    def on_event(event, args):
        if event in FILE_EVENTS or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
            take_step(event == "subprocess.Popen")

    def traced(*args, **options):
        connection = connect(*args, **options)
        connection.set_trace_callback(lambda sql: sql.startswith(("SELECT", "--")) or take_step())
        return connection

    if fault != "first":
        migrations.STEPS.append("CREATE TABLE later (x);\nINSERT INTO later SELECT id FROM learnings")
    sqlite3.connect = traced
    sys.addaudithook(on_event)
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.redirect_stderr(output):
        status = main(["run", "--project", root])
    report.send((status, output.getvalue(), next(steps)))


def _disturb(fault, folder, milliseconds):
    if fault == "kill" and milliseconds:  # A little later, so that git dies at its work.
        threading.Timer(milliseconds / 1000, os.killpg, (0, signal.SIGKILL)).start()
    elif fault == "kill":
        os.killpg(0, signal.SIGKILL)
    elif fault == "limit":  # No file can be written to, which needs no file system of its own.
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    elif fault == "fill":
        with contextlib.suppress(OSError), open(folder / "ballast", "wb", buffering=0) as ballast:
            while ballast.write(bytes(2**16)):
                pass


class Trials:
    """`folder` is emptied for each trial. It becomes the home, so use this in a scratch environment only."""

    def __init__(self, folder, saved, provider: ScriptedProvider):
        self.folder, self.saved, self.provider, self.root = folder, saved, provider, folder / "shop"
        self.root.mkdir(parents=True)
        settings = {"HOME": folder / "home", "PROVIDER": "groq", "BASE_URL": provider.url, "API_KEY": "dummy"}
        os.environ.update({f"COMPILE_WIKI_{name}": str(value) for name, value in settings.items()})
        os.environ["CLAUDE_CONFIG_DIR"] = str(folder / "claude")
        self.processes = multiprocessing.get_context("forkserver")
        self.processes.set_forkserver_preload(PRELOADED)
        self.project = current_project(self.root)
        self._prepare()
        shutil.copytree(folder, saved)
        before = len(provider.requests)
        _, _, self.steps = self._run("none")
        self.calls, self.pages = len(provider.requests) - before, self._pages()
        assert HABIT in str(self.pages), "The compile did not reflect."
        assert "[†]" in str(self.pages), "The compile wrote no article."

    def _prepare(self):
        self.provider.items = [*map(item, [*RULES, OLD, NEW]), item(OTHER, topic="release")]
        self.provider.relations[OLD, NEW] = "supersedes"
        self.provider.replies["article"] = article
        self.provider.remarks = [{"quote": quote, "statement": HABIT} for quote in ASKED.values()]
        self.provider.replies["reflect"] = _reflect
        Session(self.root, "first").user(OLD).user(OTHER)
        self._run("first")
        page = self.project.wiki / "wiki_general.md"
        page.write_text(page.read_text().replace("Fridays", "holidays") + "- Squash on merge.\n\nMy notes.\n")
        for name, texts in {"a": RULES[:3], "b": RULES[3:], "c": [NEW]}.items():
            session = Session(self.root, name, f"2026-04-0{ord(name) - 96}T10:00:00Z").user(" ".join(texts))
            session.fail("make", f"KeyError: '{name.upper()}_URL'").bash(f"{name.upper()}_URL=x make")
            session.user(ASKED.get(name, "Thanks."))

    def _run(self, fault, step=-1):
        receiver, sender = self.processes.Pipe(False)
        arguments = dict(os.environ), str(self.root), fault, step, sender
        child = self.processes.Process(target=_compile, args=arguments)
        child.start()
        sender.close()
        try:
            return receiver.recv()
        except EOFError:
            return None, "", 0
        finally:
            child.join()
            receiver.close()

    def _pages(self):
        wiki = self.project.wiki
        git = subprocess.run(["git", "status", "--porcelain"], cwd=wiki, capture_output=True, text=True)
        files = {path.name: path.read_text() for path in wiki.iterdir() if path.is_file()}
        return files, git.returncode, git.stdout

    def _stored_replies(self):
        return len([path for path in self.project.folder.glob("replies/*") if path.name[0] != "."])

    def disturb(self, fault, step):
        """Return what went wrong, if anything."""
        shutil.rmtree(self.folder)
        shutil.copytree(self.saved, self.folder)
        stored = -self._stored_replies()
        _, said, _ = self._run(fault, step)
        (self.folder / "ballast").unlink(missing_ok=True)
        stored, before = stored + self._stored_replies(), len(self.provider.requests)
        status, output, _ = self._run("none")
        problems = [f"unexplained: {said}"] * ("bug" in said or "Traceback" in said)
        problems += [f"the next run failed: {output}"] * (status != 0 or "keywords only:" in output)
        problems += [f"other pages: {self._pages()}"] * (self._pages() != self.pages)
        problems += ["paid again"] * (len(self.provider.requests) - before > self.calls - stored)
        return [f"{fault} at step {step}: {problem}" for problem in problems]
