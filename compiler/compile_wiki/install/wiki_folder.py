"""Keep the wiki in a folder of the user's choice, where the agent can still find and read it."""

import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from compile_wiki.agents import hooks
from compile_wiki.agents.agent import Agent
from compile_wiki.core import config
from compile_wiki.core.errors import UsageError
from compile_wiki.core.files import make_private, read_text
from compile_wiki.core.project import Project
from compile_wiki.pipeline import publish
from compile_wiki.pipeline.work import catch_up
from compile_wiki.store import open_store
from compile_wiki.wiki import memory_index
from compile_wiki.wiki.history import History
from compile_wiki.wiki.readback import page_files

# The permission holds in every project, so it names our files and not the whole folder.
READABLE = [memory_index.FILE, "wiki_*.md"]


def with_wiki(project: Project, folder: str) -> Project:
    return replace(project, settings=replace(project.settings, wiki=folder))


def check_move(old: Project, new: Project) -> None:
    """Refuse a folder that cannot take the wiki."""
    folder = new.wiki
    if new.settings.wiki and new.wiki_is_taken:
        raise UsageError(f"{new.settings.wiki} holds another project's wiki. Choose another folder.")
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UsageError(f"{nearest} is not a folder that you can write to. Choose another for the wiki.")
    if new.settings.wiki or old.settings.wiki:
        for place in (old.wiki, folder, new.memory_folder):
            memory_index.around_block(place / memory_index.FILE)
    for page in page_files(old).values():
        if (existing := folder / page.name).exists() and read_text(existing) != read_text(page):
            raise UsageError(f"{existing} exists, and differs from {page}. Move one away, then try again.")


def move(old: Project, new: Project) -> int:
    """Save the new folder, and take the pages and their history along. Return how many pages moved."""
    setting: dict[str, str | None] = {"wiki": new.settings.wiki}
    if not new.settings.wiki and "wiki" not in config.read_saved(new.home):
        setting["wiki"] = None  # An empty value is needed only to override a folder set for all projects.
    if old.wiki.resolve() == new.wiki.resolve():
        config.save(new.home, setting, new.root)
        return 0
    with old.lock("compile"):
        catch_up(old)
        with old.lock():
            pages = list(page_files(old).values())
            histories = History(old), History(new)
            new.claim_wiki()
            # Copied first and removed last, so that the folder in the settings always has them.
            for page in pages:
                shutil.copy2(page, new.wiki)
            config.save(new.home, setting, new.root)
            _move_history(*histories)
            for page in pages:
                page.unlink()
            _remove_block(old.wiki)
            if old.wiki != old.memory_folder:
                old.release_wiki()
                with suppress(OSError):  # It holds other files.
                    old.wiki.rmdir()
        if new.store_path.exists() or page_files(new):
            with open_store(new) as store:
                publish.refresh(new, store)
    return len(pages)


def _move_history(old: History, new: History) -> None:
    if not old.git_dir.exists() or (new.git_dir != old.git_dir and new.git_dir.exists()):
        return
    if new.git_dir != old.git_dir:
        shutil.move(old.git_dir, new.git_dir)
    if new.git_dir.parent != new.folder:
        new.git("config", "core.worktree", str(new.folder))
    # Claude Code's own memory files stay behind.
    new.git("rm", "-rqf", "--cached", "--ignore-unmatch", "--", ".", ":!wiki_*.md", f":!{memory_index.FILE}")


def _remove_block(folder: Path) -> None:
    index = folder / memory_index.FILE
    if memory_index.around_block(index)[1] is not None:
        memory_index.write_block(index, "")
        if not read_text(index).strip():
            index.unlink()


def _is_elsewhere(project: Project) -> bool:
    """Whether the user chose its folder, or the wiki was begun when there was no memory folder."""
    is_apart = bool(project.settings.wiki) or (project.wiki == project.own_wiki and not project.wiki_is_taken)
    return is_apart and project.wiki.resolve() != project.memory_folder.resolve()


def _pointer_folder(project: Project, agent: Agent) -> Path | None:
    return None if project.memory_folder_is_taken else agent.memory_folder(project)


def show_to_agents(project: Project) -> list[str]:
    """Even a folder in the checkout needs the permission, for sessions in a subfolder or a worktree."""
    changes = []
    for agent in hooks.connected() if _is_elsewhere(project) else []:
        is_new = agent.set_readable(project.wiki, READABLE, is_allowed=True)
        if is_new:
            changes.append(f"Allowed reading the wiki's pages in {agent.hooks_file()}.")
        if folder := _pointer_folder(project, agent):
            pointer = memory_index.POINTER.format(index=project.wiki / memory_index.FILE)
            memory_index.write_block(make_private(folder) / memory_index.FILE, pointer)
            if is_new:
                changes.append(f"Pointed to the wiki from {folder / memory_index.FILE}.")
    return changes


def hide_from_agents(project: Project) -> None:
    for agent in hooks.in_use() if _is_elsewhere(project) else []:
        agent.set_readable(project.wiki, READABLE, is_allowed=False)
        if folder := _pointer_folder(project, agent):
            _remove_block(folder)
