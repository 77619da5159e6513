"""What `init` and `uninstall` change. Each function checks first, and returns its changes in words."""

import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from compile_wiki.agents import AGENTS, hooks
from compile_wiki.agents.agent import Agent
from compile_wiki.core import config, environment
from compile_wiki.core.errors import CompileWikiError, UsageError
from compile_wiki.core.project import Project
from compile_wiki.delivery import guards
from compile_wiki.hook import GUARD_EVENT
from compile_wiki.hook.switches import CONFIG
from compile_wiki.install import plugin, wiki_folder
from compile_wiki.install.choices import PROVIDER_CHOICE, Choices, checked_key, save_key
from compile_wiki.llm.defaults import DEFAULTS
from compile_wiki.pipeline.work import catch_up


def agents_named(names: Sequence[str]) -> list[Agent]:
    """With no name: those that are set up already, or else the first."""
    known = {agent.name: agent for agent in AGENTS}
    for name in names:
        if name not in known:
            raise UsageError(f"There is no agent called {name!r}. Choose from: {', '.join(known)}.")
    return [known[name] for name in dict.fromkeys(names)] or hooks.in_use()


def check(project: Project, given: Mapping[str, Any], agents: list[Agent], *, all_projects: bool) -> None:
    """`project` has the saved settings, and `given` the new ones."""
    chosen = Project(project.root, project.home, config.load(project.home, project.root, given))
    if not all_projects:
        chosen.refuse_if_excluded()
    if project.is_on != (not given.get("paused")) and guards.files(project)[GUARD_EVENT].exists():
        hooks.keep_guards_from_agent(project.home, "turn this project on or off")
    if not shutil.which("git"):
        raise CompileWikiError("git was not found, and the wiki's history needs it. Install it first.")
    for agent in agents:
        agent.settings().check_writable()
    wiki_folder.check_move(project, chosen)


def turn_on(
    project: Project, given: Mapping[str, Any], agents: list[Agent], *, all_projects: bool
) -> list[str]:
    check(project, given, agents, all_projects=all_projects)
    home, root = project.home, project.root
    settings = config.load(home, root, given)
    key = checked_key(settings.provider, given["api_key"]) if given.get("api_key") else ""
    values = {name: given[name] for name in given if name not in ("api_key", "wiki", "enabled", "paused")}
    changes = []
    usual = DEFAULTS[settings.provider].key_variable if settings.provider in DEFAULTS else ""
    if usual and os.environ.get(usual) and not settings.api_key_env and not config.api_key(home, settings):
        values["api_key_env"] = usual
        changes.append(f"The key is read from ${usual}, so set that wherever you start your agent.")

    changes += _save(Choices(home, root), values, all_projects=all_projects)
    if key:
        changes.append(f"Saved the key in {save_key(home, root, key)}, which only you can read.")
    environment.record(home)
    hooks.cache_bytecode()
    plugin.connect(home)  # The client may not have this install on its PATH.
    for agent in agents:
        changes += _add_hooks(agent, home)
    changes += set_wiki(Project.at(root, home), settings.wiki)
    if all_projects:
        config.save(home, {"enabled": True})
    Choices(home, root).switch("enabled", True)
    Choices(home, root).switch("paused", bool(given.get("paused")))
    if project.store_path.exists():  # A new agent may need rules that the others' instruction files hold.
        catch_up(Project.at(root, home))
    scope = "all projects" if all_projects else str(root)
    return [f"Turned on {scope} in {home / CONFIG}, with the provider {settings.provider}.", *changes]


def _save(choices: Choices, values: dict[str, Any], *, all_projects: bool) -> list[str]:
    changes = []
    own = {name: value for name, value in values.items() if choices.is_own(name)}
    if all_projects:
        replaced = list(values)  # The project's own values for these would hide the new shared ones.
        if "provider" in values:
            replaced += PROVIDER_CHOICE
        own = dict.fromkeys(name for name in replaced if name in choices.own)
    elif choices.would_redirect_others(values):
        own |= {name: value for name, value in values.items() if name in PROVIDER_CHOICE}
        changes.append("The provider is saved for this project only, since other projects use another.")
    choices.save_shared({name: value for name, value in values.items() if own.get(name) is None})
    choices.save_own(own)
    if names := [name for name in values if name != "provider"]:
        changes.append(f"Saved {', '.join(names)}.")
    return changes


def _add_hooks(agent: Agent, home: Path) -> list[str]:
    settings, groups = agent.settings(), hooks.wanted(agent, home)
    backed_up = not hooks.registered(agent) and settings.back_up()
    hooks.register(agent, settings, groups)
    if not settings.save():
        return []
    backup = f" Its former content is in {settings.backup.name}." if backed_up else ""
    return [f"Added hooks for {', '.join(groups)} to {settings.path}.{backup}"]


def mcp_command(home: Path) -> list[str]:
    """The home is an argument because a repository's settings can change the server's environment."""
    return [sys.executable, "-I", "-m", "compile_wiki", "mcp", "--home", str(home)]


def set_wiki(old: Project, folder: str) -> list[str]:
    """An empty `folder` means the usual place."""
    new = wiki_folder.with_wiki(old, folder)
    changes = []
    wiki_folder.check_move(old, new)
    if folder != old.settings.wiki:
        hooks.check_writable()
        wiki_folder.hide_from_agents(old)
        if moved := wiki_folder.move(old, new):
            changes.append(f"Moved the wiki's pages ({moved}) and history from {old.wiki}.")
    return changes + wiki_folder.show_to_agents(new)


def turn_off(project: Project, *, all_projects: bool) -> list[str]:
    home = project.home
    hooks.keep_guards_from_agent(home, "uninstall")
    choices = Choices(home, project.root)
    hooks.check_writable()
    changes = []
    if project.settings.enabled or (all_projects and choices.is_any_enabled()):
        changes.append(f"Turned off {'all projects' if all_projects else project.root}.")
    roots = [project.root]
    if all_projects:
        choices.save_shared({"enabled": None, "paused": None})
        roots = [Path(root) for root in choices.tables]
    for root in roots:
        wiki_folder.hide_from_agents(Project(root, home, config.load(home, root)))
        for name in ("enabled", "paused"):
            Choices(home, root).switch(name, False)
    changes += plugin.keep_off(project, all_projects=all_projects)

    if hooks.installed() and Choices(home, project.root).is_any_enabled():
        return [*changes, "The hooks stay for the other projects. `uninstall --all-projects` removes them."]
    for agent in hooks.installed():
        changes += _remove_hooks(agent, home)
    return changes


def _remove_hooks(agent: Agent, home: Path) -> list[str]:
    homes = {hook.home for hook in hooks.registered(agent).values()}
    if not homes:
        return []
    if any(other != home.resolve() and other.exists() for other in homes):
        return [f"The hooks stay in {agent.title}, since they belong to {', '.join(map(str, homes))}."]
    removed = agent.unregister_mcp()  # First, since the server may be listed in the same file.
    settings = agent.settings()
    hooks.register(agent, settings, {})
    if not settings.restore():
        settings.save()
    return [f"Removed our hooks from {settings.path}.", *removed]
