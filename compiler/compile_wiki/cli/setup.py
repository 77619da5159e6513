"""`init` and `uninstall`."""

import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from compile_wiki.actions import compile, curate
from compile_wiki.actions.erase import project as erase_project
from compile_wiki.actions.projects import given_settings, saved_project, wiki_path
from compile_wiki.agents import AGENTS, by_agent, hooks
from compile_wiki.agents.agent import Agent
from compile_wiki.cli.compile import compile_and_report, describe_estimate
from compile_wiki.cli.doctor import download_model
from compile_wiki.cli.options import ModelOption, ProjectOption, ProviderOption, YesOption
from compile_wiki.cli.repeats import say_top_repeats
from compile_wiki.cli.terminal import confirm, say, warn
from compile_wiki.core import config, environment
from compile_wiki.core.errors import CompileWikiError, UsageError
from compile_wiki.core.project import Project, known_projects
from compile_wiki.install import checks, relink, setup
from compile_wiki.install.choices import Choices
from compile_wiki.llm import claude_login
from compile_wiki.llm.defaults import DEFAULTS
from compile_wiki.llm.provider import ProviderModel
from compile_wiki.pipeline.work import Work, add_commits, work_for
from compile_wiki.store import open_store

AllProjectsOption = Annotated[bool, typer.Option("--all-projects", help="Every project, not just this one.")]

ABOUT_PROVIDERS = {
    "offline": "Free, and nothing leaves this machine. Rules find explicit instructions and verified fixes.",
    "claude-cli": "Your Claude subscription, through `claude -p`. It needs no key and uses your allowance.",
    "anthropic": "Claude Haiku, with an API key. You pay per token, up to the daily budget.",
    "groq": "An open model on Groq, with an API key. The free tier is enough, but slow for a backfill.",
    "openai": "Any OpenAI-compatible endpoint, such as Ollama, llama.cpp or a gateway.",
}
CLAUDE_CLI = {"provider": "claude-cli"}
WHAT_IS_SENT = (
    "Claude Code is logged in, so Enter chooses claude-cli. It sends what you said, what the agent "
    "concluded, and failed commands with their fixes, all redacted, to where Claude Code already "
    "sends your sessions."
)
BILLING = (
    "ANTHROPIC_API_KEY in your shell also moves Claude Code itself to metered billing. "
    "A key that you give to `init` is used by compile-wiki alone."
)


def init(
    provider: ProviderOption = None,
    model: ModelOption = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="claude-code, codex or gemini. Repeat it for several."),
    ] = None,
    wiki: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Keep the wiki here, not in its usual place."),
    ] = None,
    moved_from: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The project's former folder, whose memory is to follow it here."),
    ] = None,
    all_projects: AllProjectsOption = False,
    no_backfill: Annotated[
        bool, typer.Option("--no-backfill", help="Leave earlier sessions unread.")
    ] = False,
    no_download: Annotated[bool, typer.Option("--no-download", help="Skip the embedding model.")] = False,
    no_mcp: Annotated[bool, typer.Option("--no-mcp", help="Do not register the MCP server.")] = False,
    folder: ProjectOption = None,
    yes: YesOption = False,
) -> None:
    project = saved_project(folder)
    given = given_settings(provider=provider, model=model)
    if wiki:
        given["wiki"] = wiki_path(wiki, folder)
    may_ask = sys.stdin.isatty() and not yes
    agents = _ask_for_agents() if may_ask and not agent else setup.agents_named(agent or [])
    setup.check(project, given, agents, all_projects=all_projects)
    changes = relink.relink(project, moved_from.expanduser().resolve()) if moved_from else []
    project = saved_project(folder)
    if may_ask:
        _ask_for_provider(project, given, backfill=not no_backfill)
    if given.get("provider", project.settings.provider) == "offline" and given.pop("api_key", ""):
        warn("The key is not saved, since `offline` takes none. Choose a provider with --provider.")
    changes += setup.turn_on(project, given, agents, all_projects=all_projects)
    project = saved_project(folder)
    try:
        if yes or may_ask:
            changes += _offer_to_save_login(project, yes)
        if not no_mcp and (yes or may_ask):
            changes += _offer_mcp(project, agents, yes)
        if not no_download:
            download_model(project)
        unready = [*checks.provider(project)]
        for finding in [*unready, *checks.switched_off_hooks(project), *checks.clients(project)]:
            if finding.level != "ok":
                warn(f"Warning: {finding.message}")
        if project.settings.api_key_env == "ANTHROPIC_API_KEY" and not may_ask:
            warn(BILLING)
        if not (no_backfill or project.is_excluded or any(one.level == "fault" for one in unready)):
            _offer_backfill(project, yes, may_ask)
            changes += _offer_commits(project, may_ask)
    finally:
        say("What changed:", bold=True)
        for change in changes:
            say(f"  {change}")
        say(f"The wiki is in {project.wiki}. New sessions feed it; `compile-wiki uninstall` undoes this.")
        if any(not path.name.startswith(("wiki_", "MEMORY")) for path in project.memory_folder.glob("*.md")):
            say(f"To bring in Claude Code's own memories: compile-wiki import {project.memory_folder}")
    if approvals := hooks.awaited_approvals(project):
        say("Left for you to approve:", bold=True)
        for approval in approvals:
            say(f"  {approval}")


def _ask_for_agents() -> list[Agent]:
    """Those that are set up already stay so. If there is only one agent, there is nothing to ask."""
    installed = hooks.installed()
    found = [agent for agent in AGENTS if agent in installed or agent.is_found()]
    if len(found) <= 1:
        return found or AGENTS[:1]
    chosen = [
        agent
        for agent in found
        if agent in installed or typer.confirm(f"Found {agent.title}. Set it up?", default=True, err=True)
    ]
    if not chosen:
        raise UsageError("No agent was chosen, so nothing was changed. `--agent NAME` sets up any of them.")
    return chosen


def _ask_for_provider(project: Project, given: dict[str, Any], *, backfill: bool) -> None:
    """Add to `given` what the user's choice still needs."""
    suggested = project.settings.provider
    if "provider" not in given:
        say("Who should read your sessions? A model gets redacted excerpts, never whole transcripts.")
        for name, about in ABOUT_PROVIDERS.items():
            say(f"  {name:<11} {about}")
        on_login = replace(project, settings=config.load(project.home, project.root, given | CLAUDE_CLI))
        if _may_suggest(on_login):
            suggested = "claude-cli"
            _describe_suggestion(on_login, backfill=backfill)
    while "provider" not in given:
        try:
            given["provider"] = config.parse("provider", typer.prompt("Provider", suggested), "your answer")
        except UsageError as error:
            warn(str(error))
    settings = config.load(project.home, project.root, given)
    if settings.provider in ("offline", "claude-cli"):
        return
    if settings.provider == "openai":
        given["base_url"] = settings.base_url or typer.prompt("Endpoint", "http://localhost:11434/v1")
        given["model"] = settings.model or typer.prompt("Model")
    if "api_key" in given or "api_key_env" in given:
        return
    if settings.provider == "anthropic":
        say(BILLING)
    usual = DEFAULTS[settings.provider].key_variable
    if config.api_key(project.home, settings):
        otherwise = "keep the one you gave"
    elif usual and os.environ.get(usual):
        otherwise = f"use ${usual}"
    else:
        otherwise = "give none"
    key = typer.prompt(f"API key (hidden; Enter to {otherwise})", "", hide_input=True, show_default=False)
    if key.strip():
        given["api_key"] = key


def _may_suggest(project: Project) -> bool:
    """Whether `claude` is logged in, and the user has never chosen a provider."""
    choices = Choices(project.home, project.root)
    if "provider" in choices.shared | choices.own or not shutil.which("claude"):
        return False
    return bool(ProviderModel(project, project.settings).is_logged_in())


def _describe_suggestion(project: Project, *, backfill: bool) -> None:
    say(WHAT_IS_SENT)
    if backfill and not project.is_excluded:
        with open_store(project, create=False) as store:
            work = work_for(project, store, [])
        if work.transcripts:
            say(f"Earlier sessions: {describe_estimate(work, compile.estimate(project, work))}")
    say(f"Calls count against your Claude plan or bill, and stop at {project.settings.daily_calls} a day.")


def _offer_to_save_login(project: Project, yes: bool) -> list[str]:
    """Offer this shell's Claude Code login to the worker, if that has none or an older copy."""
    stages = (project.settings, project.settings.for_judging())
    settings = next((one for one in stages if one.provider == "claude-cli"), None)
    login, file = claude_login.exported(), claude_login.file(project.home)
    if not (settings and login and shutil.which("claude")) or login == claude_login.saved(project.home):
        return []
    with environment.as_worker(project.home):
        if not file.exists() and ProviderModel(project, settings).is_logged_in():
            return []
    say(f"Background compiles cannot see the login that this shell exports: {', '.join(login)}.")
    if "CLAUDE_CODE_OAUTH_TOKEN" not in login:
        say("That login may be billed by the token. Only `daily_calls` limits its use.")
    if not confirm("Save it for them?", yes):
        return []
    claude_login.save(project.home)
    return [f"Saved Claude Code's login in {file}, which only you can read."]


def _offer_mcp(project: Project, agents: list[Agent], yes: bool) -> list[str]:
    titles = " and ".join(agent.title for agent in agents)
    if not confirm(f"Register the MCP server, so that {titles} can search this memory?", yes):
        return []
    changes = []
    for agent in agents:
        try:
            changes += agent.register_mcp(setup.mcp_command(project.home))
        except CompileWikiError as error:
            warn(f"Warning: {error}")
    return changes


def _offer_backfill(project: Project, yes: bool, may_ask: bool) -> None:
    with open_store(project, create=False) as store:
        work = work_for(project, store, [])
        read_by_rules = store.queue.stamps() and store.state.extractor[:1] == ["offline"]
    if read_by_rules and project.settings.provider != "offline":
        say("Earlier sessions were read by rules alone. `compile-wiki run --redo` has the model read them.")
    if not work.transcripts:
        return
    say(f"Earlier sessions: {describe_estimate(work, compile.estimate(project, work))}")
    needs_no_key = project.settings.provider in ("offline", "claude-cli")
    if yes or (may_ask and typer.confirm("Compile them now?", default=needs_no_key, err=True)):
        compile_and_report(project, work)
        say_top_repeats(project)
    else:
        say("They were left unread. `compile-wiki run` compiles them.")


def _offer_commits(project: Project, may_ask: bool) -> list[str]:
    """`--yes` does not accept this, since it sends what other people wrote."""
    if project.settings.commits:
        return []
    if project.settings.provider == "offline":
        say("With a model, `compile-wiki run --commits` also learns from commit messages. `offline` cannot.")
        return []
    work = Work()
    with open_store(project, create=False) as store:
        add_commits(project, store, work)
    cost = compile.estimate(project, work)
    if not cost.calls:
        return []
    say(f"The project's history: {describe_estimate(work, cost)}")
    if not (may_ask and typer.confirm("Learn from commit messages, now and from now on?", err=True)):
        say("`compile-wiki run --commits` reads them once, and the `commits` setting in every compile.")
        return []
    config.save(project.home, {"commits": True}, project.root)
    compile_and_report(project, work)
    return ["Turned on the `commits` setting for this project."]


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
        return
    erased = [*known_projects(project.home, excluded=True), project.profile()] if all_projects else [project]
    for each in erased:
        erase_project.purge(each)
        say(f"Erased what was learned for {'your profile' if each.is_profile else each.root}.")
    say(f"The sessions that had been read will not be read again. Settings and keys stay in {project.home}.")
