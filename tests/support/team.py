"""The team's folder in a checkout, as a teammate changes it."""

from pathlib import Path

from support.wiki import git

FOLDER = ".claude/knowledge"


def put(name, text, checkout="."):
    path = Path(checkout, FOLDER, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def file_of(id):
    (path,) = Path(FOLDER).glob(f"*/*{id}*.md")
    return path


def change(id, old, new):
    assert old in file_of(id).read_text()
    file_of(id).write_text(file_of(id).read_text().replace(old, new))


def commit(checkout="."):
    git(checkout, "add", "-A")
    git(checkout, "commit", "-qm", "Change the knowledge")
