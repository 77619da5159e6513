"""The user's code and its history."""

from support.wiki import git


def commit(root, files=None, *command):
    """Write the files, or delete those given as None, run a git command if there is one, and commit."""
    for name, text in (files or {}).items():
        if text is None:
            git(root, "rm", "-qr", name)
        else:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
    if command:
        git(root, *command)
    git(root, "add", ".")
    git(root, "commit", "-q", "--allow-empty", "-m", "Change")


def findings(cli, *args):
    """What `lint` finds. It must be something."""
    return [(one["type"], *one["ids"]) for one in cli("lint", "--json", *args, status=1)["findings"]]
