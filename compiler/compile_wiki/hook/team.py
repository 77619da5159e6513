"""The team's folder as hooks see it: through a view that publishing makes for each checkout."""

import os
import sys

from compile_wiki.hook.identity import checkout_of, folder_of, key_of
from compile_wiki.hook.snapshot import Snapshot
from compile_wiki.hook.switches import is_trial, private

FOLDER = ".claude/knowledge"
VIEWS, TRIED = "team", "tried"
MAX_FILES = 2000
WAIT_SECONDS = 4
CATCH_UP = (
    "import sys; sys.path.append(sys.argv[1]); from compile_wiki.worker import catch_up_checkout; "
    "catch_up_checkout(*sys.argv[2:])"
)


def entry_files(checkout: str) -> dict[str, list[int]]:
    """Each entry's path within the folder, with its stamp. No symlink is followed."""
    top = os.path.join(checkout, FOLDER, "")
    if not os.path.isdir(top) or os.path.islink(top[:-1]) or os.path.islink(os.path.dirname(top[:-1])):
        return {}
    found: dict[str, list[int]] = {}
    folders = [""]
    for folder in folders:
        with os.scandir(top + folder) as items:
            for item in items:
                if item.is_dir(follow_symlinks=False):
                    if item.name[0] != "." and len(folders) < MAX_FILES:
                        folders.append(f"{folder}{item.name}/")
                elif is_entry(item.name) and item.is_file(follow_symlinks=False):
                    stat = item.stat()
                    found[folder + item.name] = [stat.st_mtime_ns, stat.st_size]
                    if len(found) > MAX_FILES:
                        return found
    return found


def is_entry(name: str) -> bool:
    name = name.lower()
    return name.endswith(".md") and name[0] != "." and name != "readme.md"


def view_of(project_folder: str, checkout: str) -> Snapshot:
    return Snapshot(os.path.join(project_folder, VIEWS, key_of(checkout)))


def is_current(project_folder: str, checkout: str) -> bool:
    view = view_of(project_folder, checkout)
    return view.data.get("files", {}) == entry_files(checkout) and not view.is_outdated()


def current_view(home: str, project: str, folder: str, *, at_start: bool) -> Snapshot | None:
    """None if no view matches the folder as it is now. Within a session, only its files are looked at."""
    checkout, own = checkout_of(folder) or project, folder_of(home, project)
    try:
        view, files = view_of(own, checkout), entry_files(checkout)
        is_behind = view.data.get("files", {}) != files or (at_start and view.is_outdated())
        if is_behind and not is_trial():
            _catch_up(home, checkout, view.folder, repr(files))
            view = view_of(own, checkout)
    except OSError:
        return None
    return view if view.data and view.data.get("files") == files else None


def _catch_up(home: str, checkout: str, view_folder: str, state: str) -> None:
    """The one time that a hook waits: a session right after a pull must not start from what was removed.

    The mark stays until a view is written, so a catch-up that fails is not paid for at every prompt.
    """
    import subprocess
    from contextlib import suppress

    mark = os.path.join(view_folder, TRIED)
    with suppress(OSError), open(mark, encoding="utf-8") as file:
        if file.read() == state:
            return
    for folder in (os.path.dirname(os.path.dirname(view_folder)), os.path.dirname(view_folder), view_folder):
        os.makedirs(folder, 0o700, exist_ok=True)
    with open(mark, "w", encoding="utf-8", opener=private) as file:
        file.write(state)
    packages = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    command, nothing = [sys.executable, "-I", "-c", CATCH_UP, packages, home, checkout], subprocess.DEVNULL
    process = subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True)
    with suppress(subprocess.TimeoutExpired):  # It goes on alone, and a later hook finds the view.
        process.wait(WAIT_SECONDS)
