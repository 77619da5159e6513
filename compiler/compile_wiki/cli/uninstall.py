"""`uninstall`."""

from typing import Annotated

import typer

from compile_wiki.actions import curate
from compile_wiki.actions.erase import project as erase_project
from compile_wiki.actions.projects import saved_project
from compile_wiki.agents import by_agent
from compile_wiki.cli.options import AllProjectsOption, ProjectOption, YesOption
from compile_wiki.cli.terminal import confirm, say
from compile_wiki.core.project import known_projects
from compile_wiki.install import setup


def uninstall(
    all_projects: AllProjectsOption = False,
    purge: Annotated[
        bool, typer.Option("--purge", help="Also erase the wiki and all that was learned.")
    ] = False,
    folder: ProjectOption = None,
    yes: YesOption = False,
) -> None:
    project = saved_project(folder)
    if all_projects and not confirm("Turn off every project and remove the hooks?", yes):
        return
    if purge:
        curate.require_a_person("purge", by_agent())
        scope = "every project, and your profile" if all_projects else project.root
        if not confirm(f"Erase the wiki, its history and the store of {scope}, for good?", yes):
            return
    for change in setup.turn_off(project, all_projects=all_projects) or [f"{project.root} was not on."]:
        say(change)
    if not purge:
        say(f"The wiki in {project.wiki} is kept, as are the store, settings and keys in {project.home}.")
        if project.wiki == project.memory_folder and project.wiki.exists():
            say("Claude Code still loads the list of its pages from MEMORY.md there.")
        return
    erased = [*known_projects(project.home, excluded=True), project.profile()] if all_projects else [project]
    for each in erased:
        erase_project.purge(each)
        say(f"Erased what was learned for {'your profile' if each.is_profile else each.root}.")
    say(f"The sessions that had been read will not be read again. Settings and keys stay in {project.home}.")
