"""Several machines of one person, each with its own home and its own clone of one project."""

import os
from contextlib import contextmanager
from datetime import datetime, timedelta
from unittest.mock import patch

from compile_wiki.core.learning import Learning, make_id
from compile_wiki.core.text.dates import timestamp
from compile_wiki.pipeline import publish
from compile_wiki.store import open_store
from support.wiki import Wiki, git


class Machine(Wiki):
    def __init__(self, cli, repo, name):
        self.user, self.name, self._cli, self.skew = repo.parent / name, name, cli, timedelta()
        self.home = self.user / ".compile-wiki"
        (self.user / ".claude").mkdir(parents=True)
        super().__init__(self.run, self.user / f"shop on {name}")
        git(repo, "clone", "-q", repo, self.root)
        git(self.root, "remote", "remove", "origin")

    @contextmanager
    def in_use(self):
        skew = self.skew

        class Clock(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.now(tz) + skew

        folders = {
            "HOME": self.user,
            "CLAUDE_CONFIG_DIR": self.user / ".claude",
            "COMPILE_WIKI_HOME": self.home,
        }
        with (
            patch.dict(os.environ, {name: str(path) for name, path in folders.items()}),
            patch("compile_wiki.core.text.dates.datetime", Clock),
            patch("compile_wiki.reconcile.redate.datetime", Clock),
        ):
            yield

    def run(self, *args, **options):
        with self.in_use():
            return self._cli(*args, "--project", self.root, **options)

    def sync(self, *args, **options):
        return self.run("sync", *args, **options)

    def remember(self, text, *args):
        return self.run("remember", text, *args, "--json")["id"]

    def compile(self, statement, **fields):
        """Store it as a compile does, under an id that no other machine has."""
        id = make_id(self.name, statement)
        with (
            self.in_use(),
            open_store(self.project) as store,
            publish.editing(self.project, store, "compile"),
        ):
            store.learnings.save(
                Learning(id, "convention", statement, timestamp(), **{"trust": "user"} | fields)
            )
        return id

    def edit(self, old, new):
        with self.in_use():
            self.replace(old, new)
        self.run("list")

    def state(self):
        """What must be the same on every machine."""
        return {one["id"]: (text, one["pinned"], one["topic"]) for text, one in self.active().items()}

    def holds(self, text):
        """Whether any of our files has it, or any object of a git repository among them."""
        files = [path for path in self.user.rglob("*") if path.is_file()]
        repositories = [
            path.parent for path in files if path.name == "HEAD" and (path.parent / "objects").is_dir()
        ]
        return any(text.encode() in path.read_bytes() for path in files) or any(
            text in all_objects(folder) for folder in repositories
        )


def all_objects(folder):
    listed = git(folder, "cat-file", "--batch-all-objects", "--batch-check").splitlines()
    return "".join(git(folder, "cat-file", "-p", line.split()[0]) for line in listed if " blob " in line)


def settle(*machines):
    """Sync until nobody has anything to say."""
    for _ in range(6):
        outcomes = [machine.sync("--json") for machine in machines]
        assert not any(outcome["problems"] for outcome in outcomes)
        if not any(outcome["sent"] or outcome["received"] for outcome in outcomes):
            return
    raise AssertionError("The machines keep sending each other changes.")
