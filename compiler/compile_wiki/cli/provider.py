"""What `init` asks about the provider: which one, its key, and whether to save a login."""

import os
import shutil
from dataclasses import replace
from typing import Any

import typer

from compile_wiki.actions import compile
from compile_wiki.cli.compile import describe_estimate
from compile_wiki.cli.terminal import confirm, say, warn
from compile_wiki.core import config, environment
from compile_wiki.core.errors import UsageError
from compile_wiki.core.project import Project
from compile_wiki.install.choices import Choices
from compile_wiki.llm import claude_login
from compile_wiki.llm.defaults import DEFAULTS
from compile_wiki.llm.provider import ProviderModel
from compile_wiki.pipeline.work import work_for
from compile_wiki.store import open_store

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


def ask_for_provider(project: Project, given: dict[str, Any], *, backfill: bool) -> None:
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


def offer_to_save_login(project: Project, yes: bool) -> list[str]:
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
