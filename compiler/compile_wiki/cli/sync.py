"""`sync`."""

from pathlib import Path
from typing import Annotated

import typer

from compile_wiki.actions.curate import require_a_person
from compile_wiki.actions.projects import saved_project
from compile_wiki.agents import by_agent
from compile_wiki.cli.options import JsonOption, ProjectOption, YesOption
from compile_wiki.cli.terminal import confirm, count, say, say_json, warn
from compile_wiki.core.errors import CompileWikiError, UsageError
from compile_wiki.core.sync_status import SyncStatus
from compile_wiki.core.text.redact import Redactor
from compile_wiki.store import open_store
from compile_wiki.sync import run
from compile_wiki.sync.remote import address

RemoteArgument = Annotated[
    str | None,
    typer.Argument(metavar="[REMOTE]", help="A private git repository's URL or path. It is needed once."),
]


def sync(
    remote: RemoteArgument = None,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
    yes: YesOption = False,
) -> None:
    project = saved_project(folder)
    saved = SyncStatus.read(project.home).remote
    if remote is not None and (url := address(remote)) != saved:
        require_a_person("choose where to sync", by_agent())
        _say_what_leaves(project.home, url, as_json)
        if not confirm("Sync with it, now and from now on?", yes):
            raise typer.Exit(1)
        run.set_up(project.home, url)
    elif not saved:
        raise UsageError("Sync is not set up. Name a private git repository: `compile-wiki sync REMOTE`.")
    outcome = run.sync(project)
    for root in outcome.unnamed:
        warn(f"{root} stays here, as it has no known first commit. Its `sync_name` setting can name it.")
    for problem in outcome.problems:
        warn(problem)
    if outcome.failure:
        raise CompileWikiError(outcome.failure)
    if as_json:
        say_json({name: value for name, value in vars(outcome).items() if name != "failure"})
    else:
        say(f"Sent {count(outcome.sent, 'change')}, and updated {count(outcome.received, 'learning')} here.")


def _say_what_leaves(home: Path, url: str, as_json: bool) -> None:
    lines = [f"These will leave this machine for {Redactor()(url)}, where its readers can see them:"]
    for project in run.projects(home):
        if run.name_of(project):
            with open_store(project, create=False) as store:
                active = count(store.learnings.count("active"), "active learning")
            lines.append(f"  {'your profile' if project.is_profile else project.root}: {active}")
    lines.append("So will their pins and guards, waiting and retired learnings, and what you learn later.")
    lines.append("A learning's own text can repeat your words, a command or an error.")
    lines.append("Excluded projects, the quotes behind learnings, keys and settings never leave.")
    say("\n".join(lines), err=as_json)
