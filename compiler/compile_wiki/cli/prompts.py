"""`prompts`."""

import os
import shlex
import shutil
import subprocess
from difflib import unified_diff
from pathlib import Path
from typing import Annotated, Literal

import typer

from compile_wiki.actions.projects import current_project
from compile_wiki.cli.options import JsonOption, ProjectOption, YesOption
from compile_wiki.cli.terminal import confirm, say, say_diff, say_json
from compile_wiki.core.errors import CompileWikiError, UsageError
from compile_wiki.core.files import make_private, read_text, write_text
from compile_wiki.core.project import Project
from compile_wiki.core.templates import RENAMED, SAMPLES, Template, places

SOURCES = ("this project", "all projects", "built in")


def prompts(
    action: Annotated[Literal["list", "show", "edit", "diff", "reset"], typer.Argument()] = "list",
    name: Annotated[str, typer.Argument(metavar="[NAME]", help="As `prompts list` shows it.")] = "",
    everywhere: Annotated[bool, typer.Option("--global", help="Edit or reset for all projects.")] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
    yes: YesOption = False,
) -> None:
    project, name = current_project(folder), RENAMED.get(name, name)
    if action in ("show", "edit") and not name:
        raise UsageError(f"Name what to {action}: one of {', '.join(SAMPLES)}.")
    names = [name] if name else list(SAMPLES)
    if action == "list":
        _list(project, names, as_json)
    elif action == "edit":
        _edit(project, name, _override(project, name, everywhere))
    elif action == "reset":
        _reset([_override(project, name, everywhere) for name in names], yes or bool(name))
    else:
        text = read_text(_in_use(project, name)) if action == "show" else _diff(project, names)
        if as_json:
            say_json({"text": text})
        elif action == "show":
            say(text.rstrip("\n"))
        else:
            say_diff(text or "Nothing is overridden.")


def _override(project: Project, name: str, everywhere: bool) -> Path:
    own, shared, _built_in = places(project, name)
    return shared if everywhere else own


def _in_use(project: Project, name: str) -> Path:
    return next(path for path in places(project, name) if path.exists())


def _list(project: Project, names: list[str], as_json: bool) -> None:
    rows = []
    for name in names:
        template = Template.of(project, name)
        source = SOURCES[places(project, name).index(template.path)]
        rows.append({"name": name, "version": template.version, "source": source, "path": str(template.path)})
    if as_json:
        say_json(rows)
        return
    for row in rows:
        say(f"{row['name']:<9} {row['version']}  {row['source']:<13} {row['path']}")


def _diff(project: Project, names: list[str]) -> str:
    lines: list[str] = []
    for name in names:
        paths = places(project, name)[-1], _in_use(project, name)
        ours, theirs = (read_text(path).splitlines() for path in paths)
        lines += unified_diff(ours, theirs, f"{name} (built in)", str(paths[1]), lineterm="")
    return "\n".join(lines)


def _edit(project: Project, name: str, override: Path) -> None:
    """The editor works on a draft, so that no compile meets a half-made or broken override."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    make_private(override.parent)
    draft = override.with_name(f"draft-{override.name}") if editor else override
    if not draft.exists():
        write_text(draft, read_text(override if override.exists() else _in_use(project, name)))
    if not editor:
        say(f"No EDITOR is set. Edit this file: {override}")
        return
    # On Windows, `code` and its like are batch files, which only the shell finds.
    command = f'{editor} "{draft}"' if os.name == "nt" else [*shlex.split(editor), str(draft)]
    if os.name != "nt" and not shutil.which(command[0]):
        raise CompileWikiError(f"The editor {command[0]} was not found. Set EDITOR to one that you have.")
    if subprocess.run(command, shell=os.name == "nt").returncode:
        raise CompileWikiError(f"The editor failed, so nothing changed. Your draft is kept in {draft}.")
    template = Template(draft)
    template.check(name)
    if name in ("page", "sentence", "entry"):
        from compile_wiki.wiki.render import Renderer  # Late: listing and showing are quicker without it.

        renderer = Renderer(project)
        setattr(renderer, f"{name}_template", template)
        renderer.check()
    draft.replace(override)
    say(f"Saved {override}. `compile-wiki eval` scores a prompt; `run --redo` applies it to old sessions.")


def _reset(overrides: list[Path], yes: bool) -> None:
    existing = [path for path in overrides if path.exists()]
    if not existing:
        say("Nothing is overridden here. Overrides for all projects take --global.")
    elif confirm(f"Reset {', '.join(path.name for path in existing)}?", yes):
        for path in existing:
            kept = path.replace(path.with_suffix(".j2.old"))
            say(f"Reset {path.name}. Your version is kept in {kept}.")
