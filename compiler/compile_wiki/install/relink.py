"""Let a project's memory follow its folder to a new place."""

from pathlib import Path

from compile_wiki.agents import hooks
from compile_wiki.core import config, pauses
from compile_wiki.core.errors import UsageError
from compile_wiki.core.files import read_text, remove_tree, write_text
from compile_wiki.core.git.run import run_git
from compile_wiki.core.project import Project
from compile_wiki.install import setup, wiki_folder
from compile_wiki.install.choices import Choices
from compile_wiki.pipeline import publish
from compile_wiki.store import open_store
from compile_wiki.wiki.history import History


def relink(project: Project, former: Path) -> list[str]:
    """Take over the store, settings and wiki that the project had at `former`. Return the changes."""
    home, root = project.home, project.root
    old = Project(former, home, config.load(home, former))
    _check(old, project)
    chosen = str(_moved(old.wiki, former, root)) if old.settings.wiki else ""
    pages = _moved(_moved(old.wiki, former, root), old.folder, project.folder)
    hooks.check_writable()
    with old.lock("compile"), old.lock(), project.lock("compile"), project.lock():
        wiki_folder.hide_from_agents(old)
        # The settings name the pages' folder at every step, so that `init` can finish an interrupted move.
        settings = Choices(home, former).own
        config.save(home, settings | {"wiki": str(pages)}, root)
        if project.folder.exists():  # It has no learnings, and its transcripts can be read again.
            pauses.carry(project, old)
            remove_tree(project.folder)
        old.folder.rename(project.folder)
        write_text(project.folder / "root", str(root))
        config.save(home, dict.fromkeys(settings), former)
        for claim in home.glob("owners/*"):
            if read_text(claim) == str(former):
                claim.unlink()
    project = Project.at(root, home)
    history = History(project)
    if history.git_dir.exists() and history.git_dir.parent != history.folder:
        run_git(home, "config", "--file", str(history.git_dir / "config"), "core.worktree", str(pages))
    changes = setup.set_wiki(project, chosen)
    project = Project.at(root, home)
    with open_store(project) as store:
        publish.refresh(project, store)
    return [f"Took over the learnings, quotes and settings of {former}.", *changes]


def _check(old: Project, project: Project) -> None:
    if not old.store_path.exists():
        raise UsageError(
            f"Nothing was learned at {old.root}. `compile-wiki status` lists the places that had."
        )
    if old.root.exists():
        raise UsageError(
            f"{old.root} is still there. To copy its memory, use `export` there and `import` here."
        )
    with open_store(old, create=False), open_store(project, create=False) as store:
        if store.learnings.revision():
            raise UsageError(
                f"{project.root} has learnings of its own. `export` them to a file, run `uninstall --purge`, "
                "try this again, and then `import` that file."
            )


def _moved(path: Path, former: Path, now: Path) -> Path:
    return now / path.relative_to(former) if path.is_relative_to(former) else path
