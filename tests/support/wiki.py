"""A project's wiki as its user sees it: pages to edit, and commands to run."""

import subprocess

from compile_wiki.actions.projects import current_project
from compile_wiki.core.learning import Learning, make_id
from compile_wiki.pipeline import publish
from compile_wiki.store import open_store
from support.transcripts import Session

LINT = "Always run `make lint` before committing."
SECRETS = "Never commit secrets to the repository."
TABS = "Indent shell scripts with tabs."
SAID_AT = "2026-02-01T00:00:00.000Z"


def git(folder, *args):
    return subprocess.run(["git", *args], cwd=folder, check=True, capture_output=True, text=True).stdout


class Wiki:
    def __init__(self, cli, root):
        self.cli, self.root, self.sessions = cli, root, 0

    @property
    def project(self):
        return current_project(self.root)

    def path(self, topic="general"):
        return self.project.wiki / f"wiki_{topic}.md"

    def read(self, topic="general"):
        return self.path(topic).read_text(encoding="utf-8")

    def write(self, text, topic="general"):
        self.path(topic).write_bytes(text.encode())

    def replace(self, old, new, topic="general"):
        assert old in self.read(topic)
        self.write(self.read(topic).replace(old, new, 1), topic)

    def append(self, text, topic="general"):
        self.write(self.read(topic) + text, topic)

    def line(self, id, topic="general"):
        return next(line for line in self.read(topic).splitlines(True) if id in line)

    def cut(self, id, topic="general"):
        line = self.line(id, topic)
        self.replace(line, "", topic)
        return line

    def files(self):
        return {path.name: path.read_bytes() for path in self.project.wiki.glob("*.md")}

    def commits(self):
        return git(self.project.wiki, "log", "--format=%s").splitlines()

    def session(self, at="2026-03-01T10:00:00Z"):
        self.sessions += 1
        return Session(self.root, f"session {self.sessions}", at)

    def hear(self, text, **when):
        """Compile a session in which the user says this."""
        self.session(**when).user(text).assistant("Understood.")
        return self.cli("run")

    def learn(self, *statements, kind="convention", trust="user", **fields):
        """Publish learnings as a compile does, without going through an extractor. Return their ids."""
        project = self.project
        with open_store(project) as store, publish.editing(project, store, "compile"):
            for statement in statements:
                store.learnings.save(
                    Learning(make_id(statement), kind, statement, SAID_AT, trust=trust, **fields)
                )
        return [make_id(statement) for statement in statements]

    def get(self, id, *names):
        learning = self.cli("show", id, "--json")
        return tuple(learning[name] for name in names) if len(names) > 1 else learning[names[0]]

    def active(self):
        return {learning["statement"]: learning for learning in self.cli("list", "--json")}

    def waiting(self):
        return [learning for learning in self.cli("review", "--json") if learning["note"]]
