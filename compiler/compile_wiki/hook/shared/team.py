"""The team's folder as hooks see it: through a view that publishing makes for each checkout."""

import os

from compile_wiki.hook import spool
from compile_wiki.hook.events import Call
from compile_wiki.hook.identity import checkout_of, folder_of, key_of
from compile_wiki.hook.shared.snapshot import Entries, Entry, Snapshot, text_of
from compile_wiki.hook.switches import is_trial, private

FOLDER = ".claude/knowledge"
VIEWS, TRIED, DECLINED = "team", "tried", "declined"
EVERYTHING = "*"  # In the list of what is declined.
BEFORE_ID = "--"  # In a file's name.
MAX_FILES = 2000
MOST_READ = 40
CHANGED = "TeamFolder"  # In the spool, with the checkout in place of a hook's input.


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


def id_in(file: str) -> str:
    """The id in a name that `share` gave: `words--id-hash.md`, or the older `id.md`. Otherwise ""."""
    id = file[:-3]
    if BEFORE_ID in id:
        id, _, hash = id.rpartition(BEFORE_ID)[2].partition("-")
        if len(hash) != 4 or hash.strip("0123456789abcdef"):
            return ""
    is_id = len(id) == 8 and id.isascii() and id.isalnum() and id.islower() and id[0].isalpha()
    return id if is_id else ""


def _view_of(project_folder: str, checkout: str) -> Snapshot:
    return Snapshot(os.path.join(project_folder, VIEWS, key_of(checkout)))


def is_current(project_folder: str, checkout: str) -> bool:
    view = _view_of(project_folder, checkout)
    return view.data.get("files", {}) == entry_files(checkout) and not view.is_outdated()


def current_view(call: Call) -> Snapshot | None:
    """None if no view matches the folder as it is now, in which case the worker is asked for one."""
    view, files = _view_and_files(call, at_start=False)
    return view if view.data and view.data.get("files") == files else None


def start_entries(call: Call, known: Entries) -> tuple[Entries, set[str]]:
    """The team's entries, and the ids of those among them that were read straight from their files.

    The first session after a pull must not wait for the worker, nor start without what was pulled.
    """
    view, files = _view_and_files(call, at_start=True)
    seen = view.data.get("files", {})
    entries = [one for one in view.data.get("entries", ()) if files.get(one["file"]) == seen[one["file"]]]
    may_read = call.settings.get("review") != "required"
    changed = [name for name in sorted(files) if files[name] != seen.get(name)] if may_read else []
    if not changed or EVERYTHING in (declined := _declined(call)):
        return entries, set()
    top = os.path.join(checkout_of(call.folder) or call.project, FOLDER)
    said = declined | {words_of(one["line"]) for one in known + entries}
    fresh = []
    for name in changed[:MOST_READ]:
        entry = _read(top, name)
        if entry and words_of(entry["line"]) not in said and entry["id"] not in declined:
            said.add(words_of(entry["line"]))
            fresh.append(entry)
    return fresh + entries, {entry["id"] for entry in fresh}


def _declined(call: Call) -> set[str]:
    """The ids and the words of the user's entries that wait or were turned down."""
    own, profile = folder_of(call.home, call.project), os.path.join(call.home, "user")
    if os.path.exists(os.path.join(own, "store.db")) and not os.path.exists(os.path.join(own, DECLINED)):
        return {EVERYTHING}  # An earlier release kept no such list.
    return {line for top in (own, profile) for line in text_of(os.path.join(top, DECLINED)).split("\n")}


def words_of(line: str) -> str:
    from compile_wiki.hook.shared.keywords import words  # Late: needed only after a pull.

    return " ".join(words(line.partition("] ")[2].replace("(team)", "").replace("(unconfirmed)", "")))


def _read(top: str, name: str) -> Entry | None:
    """Read a file that is exactly as `share` writes it. Any other gives None, and waits for the worker."""
    id = id_in(os.path.basename(name))
    try:
        with open(os.path.join(top, name), encoding="utf-8") as file:
            head, *parts = file.read(4000).strip().split("\n\n")
    except (OSError, ValueError):
        return None
    is_ours = id and head.startswith("---\nkind: ") and head.endswith("\n---")
    text = " ".join(part for part in parts if not part.startswith("Why: "))
    if not (is_ours and 0 < len(text) <= 2000 and text.isprintable() and "<" not in text):
        return None
    text = "\\".join(part.replace("\\", "") for part in text.split("\\\\"))
    marks = " (team) (unconfirmed)" if "\nunconfirmed: true" in head else " (team)"
    return {"id": id, "line": f"- [{id}] {text}{marks}", "rule": False}


def _view_and_files(call: Call, *, at_start: bool) -> tuple[Snapshot, dict[str, list[int]]]:
    checkout = checkout_of(call.folder) or call.project
    view, files = _view_of(folder_of(call.home, call.project), checkout), entry_files(checkout)
    if view.data.get("files", {}) != files or (at_start and view.is_outdated()):
        _ask_for_view(call, checkout, view.folder, "" if at_start else repr(files))
    return view, files


def _ask_for_view(call: Call, checkout: str, view_folder: str, state: str) -> None:
    """Have the worker rebuild the view. It is asked once per `state`, so a failure is not tried in a loop."""
    mark = os.path.join(view_folder, TRIED)
    if is_trial() or (state and text_of(mark).strip() == state):
        return
    for folder in (os.path.dirname(os.path.dirname(view_folder)), os.path.dirname(view_folder), view_folder):
        os.makedirs(folder, 0o700, exist_ok=True)
    with open(mark, "w", encoding="utf-8", opener=private) as file:
        file.write(state)
    spool.queue(call.home, CHANGED, call.project, os.fsencode(checkout))
