"""`config`, `pause` and `resume`."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from compile_wiki.actions.projects import current_project, saved_project, wiki_path
from compile_wiki.agents.hooks import keep_guards_from_agent
from compile_wiki.cli.options import JsonOption, ProjectOption
from compile_wiki.cli.terminal import say, say_json, warn
from compile_wiki.core import config, pauses
from compile_wiki.core.config import FIELDS
from compile_wiki.core.errors import CompileWikiError, UsageError
from compile_wiki.core.project import known_projects, root_of
from compile_wiki.install.choices import Choices, save_key

MASK = "********"


def configure(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[get NAME | set NAME VALUE | unset NAME]")
    ] = None,
    here: Annotated[bool, typer.Option("--here", help="Set or unset it for this project only.")] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    match words or []:
        case [] | ["list"]:
            _list(_values(folder), as_json)
        case ["get", name]:
            config.check_name(name)
            value = _values(folder)[name]
            if as_json or not isinstance(value, str):
                say_json(value)
            else:
                say(value)
        case ["set", name, text]:
            _change(name, config.parse(name, text), here, folder)
        case ["unset", name]:
            _change(name, None, here, folder)
        case _:
            raise UsageError(
                "Write `config`, `config get NAME`, `config set NAME VALUE` or `config unset NAME`."
            )


def _values(folder: Path | None) -> dict[str, Any]:
    project = current_project(folder)
    has_key = config.api_key(project.home, project.settings)
    return vars(project.settings) | {"api_key": MASK if has_key else ""}


def _list(values: dict[str, Any], as_json: bool) -> None:
    if as_json:
        say_json(values)
        return
    for name, value in values.items():
        line = f"{name} = {json.dumps(value, ensure_ascii=False)}"
        say(f"{line:<30}  # {FIELDS[name].metadata['about']}", bold=value != FIELDS[name].default)


def _change(name: str, value: Any, here: bool, folder: Path | None) -> None:
    """A value of None unsets."""
    from compile_wiki.pipeline.work import catch_up  # Late: the others here need no store.

    choices = Choices(config.default_home(), root_of(folder or Path.cwd()))
    if name not in choices.shared | choices.own:  # A misspelt name in the file can be unset.
        config.check_name(name)
    if name in ("paused", "enabled", "exclude"):
        keep_guards_from_agent(choices.home, f"change `{name}`")
    if name == "wiki":
        _change_wiki(choices, wiki_path(value or "", folder))
    elif name == "api_key":
        _change_key(choices, value)
    else:
        if name == "sync_name" or name in choices.own or (value is not None and choices.is_own(name)):
            here = True
        if name == "paused" and value:
            others = [] if here else known_projects(choices.home)
            for paused in [saved_project(folder), *others]:
                pauses.begin(paused)
        elif name == "paused":
            with suppress(CompileWikiError):  # This may be the change that mends the settings.
                pauses.spans(saved_project(folder))
        save = choices.save_own if here else choices.save_shared
        save({name: value})
        say(f"{'Unset' if value is None else 'Set'} {name} for {choices.root if here else 'all projects'}.")
        chosen = (choices.shared | choices.own).get("provider")
        if value and name in config.PROVIDER_BOUND and chosen == "offline":
            warn(f"`offline` does not use {name}, and choosing another provider clears it. Choose one first.")
    try:
        project = saved_project(folder)
        if project.store_path.exists() and not project.is_excluded:
            catch_up(project)  # So that the very next session starts under the new setting.
    except CompileWikiError as error:
        warn(f"Warning: {error}")


def _change_wiki(choices: Choices, path: str) -> None:
    from compile_wiki.install import setup  # Late: it loads the pipeline, which no other setting needs.

    for table, save in ((choices.shared, choices.save_shared), (choices.own, choices.save_own)):
        if not isinstance(table.get("wiki", ""), str):
            save({"wiki": None})
    for change in setup.set_wiki(saved_project(choices.root), path):
        say(change)
    say(f"The wiki is in {saved_project(choices.root).wiki}.")


def _change_key(choices: Choices, key: str | None) -> None:
    if key is not None:
        say(f"Saved the key in {save_key(choices.home, choices.root, key)}, which only you can read.")
        return
    save = choices.save_own if "api_key" in choices.own else choices.save_shared
    save({"api_key": None})
    provider = config.load(choices.home, choices.root).provider
    config.key_file(choices.home, provider).unlink(missing_ok=True)
    say(f"Removed the key for {provider}.")


def pause(folder: ProjectOption = None) -> None:
    project = saved_project(folder)
    keep_guards_from_agent(project.home, "pause")
    pauses.begin(project)
    Choices(project.home, project.root).switch("paused", True)
    say(f"Paused {project.root}. Nothing that is said until `compile-wiki resume` will be learned.")


def resume(folder: ProjectOption = None) -> None:
    project = saved_project(folder)
    project.refuse_if_excluded()
    keep_guards_from_agent(project.home, "resume")
    pauses.spans(project)  # This notes the start of a pause that was made in the settings file.
    Choices(project.home, project.root).switch("paused", False)
    pauses.spans(saved_project(folder))  # This notes the end, before another setting can change.
    say(f"Resumed {project.root}.")
    if not project.settings.enabled:
        warn("It is still off. `compile-wiki init` turns it on.")
