"""The files that a shell command changes, as far as its words say."""

import os

from compile_wiki.hook.guards.arguments import Arguments
from compile_wiki.hook.guards.globs import choices
from compile_wiki.hook.shell.launchers import found_by
from compile_wiki.hook.shell.state import Command, absolute

LONGEST_PATH = 1000
MOST_WRITES = 300
_COPIES = ("cp", "mv", "install", "ln", "rsync")
_CHANGES_OPERANDS = ("tee", "sponge", "touch", "truncate", "unlink", "rmdir", "shred")
_HAS_OUTPUT = {"curl": ("--output",), "sort": ("-o", "--output"), "wget": ("-O", "--output-document")}
_WRITERS = {*_COPIES, *_CHANGES_OPERANDS, *_HAS_OUTPUT, "rm", "sed", "gsed", "perl", "dd", "find", "git"}


class Write:
    """With `is_tree`, the path may be a folder that goes with all that is in it."""

    def __init__(self, path: str, old: str = "", new: str = "", is_tree: bool = False) -> None:
        self.path, self.old, self.new, self.is_tree = path, old, new, is_tree


def writes_of(command: Command) -> list[Write]:
    """With absolute paths. A path that is not known is left out."""
    output = command.output() if command.targets else ""
    named = [Write(target, new=output) for target in command.targets]
    if command.program in _WRITERS:
        named += _by_program(command)
    return [
        Write(path, write.old, write.new, write.is_tree)
        for write in named[:MOST_WRITES]
        if len(write.path) <= LONGEST_PATH
        for choice in choices(write.path)
        if (path := absolute(choice, command.folder)) and not path.startswith("/dev/")
    ]


def _by_program(command: Command) -> list[Write]:
    program = "sed" if command.program == "gsed" else command.program
    arguments = Arguments(program, command.words[1:])
    operands, flags = [word for word in arguments.operands if word], arguments.flags
    if "--help" in flags or "--dry-run" in flags:
        return []
    if program == "git":
        if operands[:1] not in (["rm"], ["mv"]) or flags & {"--cached", "-n"}:
            return []
        paths = [os.path.join(arguments.value("-C"), path) for path in operands[1:]]
        return _copied(paths, "", True) if operands[0] == "mv" else _removed(paths, "-r" in flags)
    if program == "rm":
        return _removed(operands, "--recursive" in flags)
    if program in _COPIES:
        return _copied(operands, arguments.value("-t", "--target-directory"), program == "mv")
    if program in _CHANGES_OPERANDS:
        return [Write(path, new=command.stdin) for path in operands]
    if program in _HAS_OUTPUT:
        return [
            Write(path) for flag, path in arguments.values if flag in _HAS_OUTPUT[program] and path != "-"
        ]
    if program == "dd":
        return [Write(word[3:], new=command.stdin) for word in operands if word.startswith("of=")]
    if program == "find":
        return _removed(found_by(command.words[1:]), False) if "-delete" in flags else []
    if not flags & {"-i", "--in-place"}:
        return []
    scripts = [value for flag, value in arguments.values if flag in ("--expression", "-e", "-E")]
    if not scripts and not flags & {"-f", "--file"}:
        scripts, operands = operands[:1], operands[1:]
    old, new = _substituted(scripts)
    return [Write(path, old, new) for path in operands]


def _removed(paths: list[str], is_tree: bool) -> list[Write]:
    return [Write(path, is_tree=is_tree) for path in paths]


def _copied(paths: list[str], folder: str, moves: bool) -> list[Write]:
    if not folder and len(paths) < 2:
        return []
    sources, target = (paths, folder) if folder else (paths[:-1], paths[-1])
    name = os.path.basename(target)
    is_folder = bool(folder) or len(sources) > 1 or name in ("", ".", "..")
    writes = [] if is_folder else [Write(target)]
    if is_folder or "." not in name[1:]:  # A name with no extension may be either.
        writes += [Write(os.path.join(target, os.path.basename(path.rstrip("/")))) for path in sources]
    return writes + _removed(sources if moves else [], True)


def _substituted(scripts: list[str]) -> tuple[str, str]:
    """What `sed` scripts take out and put in, by `s/old/new/`, `a` and `i`."""
    old, new = [], []
    for script in scripts:
        action = script.lstrip("0123456789,$ ")
        if action.startswith("/"):
            action = action[1:].partition("/")[2].lstrip()
        if action.startswith("s") and action[1:]:
            parts = action.replace("\\" + action[1], "\0").split(action[1])
            old += [part.replace("\0", action[1]) for part in parts[1::3]]
            new += [part.replace("\0", action[1]) for part in parts[2::3]]
        elif action.startswith(("a", "i", "c")):
            new.append(action[1:])
    return "\n".join(old).replace("\\", ""), "\n".join(new).replace("\\n", "\n").replace("\\", "")
