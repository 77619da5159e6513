"""`init`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from compile_wiki.actions import compile
from compile_wiki.actions.projects import given_settings, saved_project, wiki_path
from compile_wiki.agents import AGENTS, hooks
from compile_wiki.agents.agent import Agent
from compile_wiki.cli.compile import compile_and_report, describe_estimate
from compile_wiki.cli.doctor import download_model
from compile_wiki.cli.options import AllProjectsOption, ModelOption, ProjectOption, ProviderOption, YesOption
from compile_wiki.cli.provider import BILLING, ask_for_provider, offer_to_save_login
from compile_wiki.cli.repeats import say_top_repeats
from compile_wiki.cli.terminal import confirm, say, warn
from compile_wiki.core import config
from compile_wiki.core.errors import CompileWikiError, UsageError
from compile_wiki.core.project import Project
from compile_wiki.install import checks, relink, setup
from compile_wiki.pipeline.work import Work, add_commits, work_for
from compile_wiki.store import open_store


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
        ask_for_provider(project, given, backfill=not no_backfill)
    is_offline = given.get("provider", project.settings.provider) == "offline"
    if is_offline and given.pop("api_key", ""):
        warn("The key is not saved, since `offline` takes none. Choose a provider with --provider.")
    changes += setup.turn_on(project, given, agents, all_projects=all_projects)
    project = saved_project(folder)
    try:
        if yes or may_ask:
            changes += offer_to_save_login(project, yes)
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
