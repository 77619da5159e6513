"""The patches of Codex's `apply_patch` tool."""

import os

HEADINGS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def patch_in(command: str) -> tuple[str, str]:
    """The folder and the patch of `cd FOLDER && apply_patch <<EOF`, which the client runs as that tool."""
    start, _, patch = command.partition("<<")
    move, _, program = start.strip().rpartition("&&")
    if program.strip() not in ("apply_patch", "applypatch"):
        return "", ""
    if move and (not move.startswith("cd ") or any(sign in move for sign in "&;|\n")):
        return "", ""
    return move.removeprefix("cd ").strip().strip("'\""), patch


def writes_of(patch: str, folder: str) -> list[tuple[str, str, str]]:
    """Each file with the lines that it loses and those that it gains. A move writes both paths."""
    files: list[tuple[str, list[str], list[str]]] = []
    for line in patch.split("\n"):
        if line.strip().startswith(HEADINGS):
            files.append((os.path.join(folder, line.partition(": ")[2].strip()), [], []))
        elif files and line.startswith("-"):
            files[-1][1].append(line[1:])
        elif files and line.startswith("+"):
            files[-1][2].append(line[1:])
    return [(path, "\n".join(old), "\n".join(new)) for path, old, new in files]
