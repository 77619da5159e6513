"""What to tell the user when a provider cannot be used. No word here comes from a provider or a model."""

import os
import shutil
from urllib.parse import urlsplit

from compile_wiki.core import config
from compile_wiki.core.config import Settings
from compile_wiki.core.errors import BadReply, CompileWikiError, ProviderError, TooLarge
from compile_wiki.core.project import Project
from compile_wiki.llm.defaults import DEFAULTS
from compile_wiki.llm.outcome import Kind, Outcome


def checked_key(project: Project, settings: Settings) -> str:
    """The key to send, which may be empty. Raises ProviderError if the settings are not complete."""
    provider, usual = settings.provider, DEFAULTS[settings.provider].key_variable
    cure = _Cures(project, settings)
    if not settings.model:
        raise ProviderError(f"The provider {provider} needs a model. Run {cure.set('model', 'NAME')}.")
    if (settings.base_url or provider == "openai") and not _host(settings.base_url):
        example = cure.set("base_url", "http://localhost:11434/v1" if provider == "openai" else "URL")
        raise ProviderError(f"The provider {provider} needs an http or https endpoint. Run {example}.")
    if provider == "claude-cli" and not shutil.which("claude"):
        raise ProviderError(
            "The provider claude-cli needs `claude` on the PATH. Install Claude Code, "
            "or choose another provider with `compile-wiki init --provider NAME`."
        )
    key = (config.api_key(project.home, settings) or (os.environ.get(usual, "") if usual else "")).strip()
    if usual and not key:
        unset = f" (${settings.api_key_env} is not set)" if settings.api_key_env else ""
        raise ProviderError(f"There is no API key for {provider}{unset}. {cure.key}")
    if not (key.isascii() and key.isprintable()):
        raise ProviderError(f"The API key for {provider} holds a character that no key has. {cure.key}")
    return key


def error_for(outcome: Outcome, project: Project, settings: Settings) -> CompileWikiError:
    """The error for a request whose last attempt ended so."""
    cure = _Cures(project, settings)
    provider, model, host = settings.provider, settings.model, _host(settings.base_url)
    who = f"{provider} at {host}" if host else provider
    status = f" (HTTP {outcome.status})" if outcome.status and outcome.status != 200 else ""
    other_model = f"choose another model with {cure.set('model', 'NAME')}"
    endpoint = f"check the endpoint, which {cure.set('base_url', 'URL')} changes"
    match outcome.kind:
        case Kind.INVALID | Kind.REFUSED:
            did = "refused the request" if outcome.kind is Kind.REFUSED else "gave an invalid reply"
            return BadReply(f"{model} {did}, also when asked again. If this goes on, {other_model}.")
        case Kind.CUT_OFF:
            return TooLarge(
                f"The reply of {model} was cut off at {settings.reply_tokens} tokens. "
                f"Allow more with {cure.set('reply_tokens', 'NUMBER')}."
            )
        case Kind.TOO_LARGE:
            return TooLarge(
                f"The request was too large for {model}{status}. "
                f"Go below {settings.request_tokens} with {cure.set('request_tokens', 'NUMBER')}."
            )
        case Kind.UNAUTHORIZED if provider == "claude-cli":
            message = f"Claude Code's login or key was not accepted{status}. Run `claude`, then `/login`."
        case Kind.UNAUTHORIZED:
            message = f"{who} did not accept the API key{status}. {cure.key}"
        case Kind.NO_CREDIT:
            message = f"The {provider} account is out of credit{status}. Add credit, or use another API key."
        case Kind.NOT_FOUND:
            message = f"{who} has no model {model}{status}. Either {other_model}, or {endpoint}."
        case Kind.REJECTED:
            message = (
                f"{who} rejected the request{status}. "
                f"If {model} has no structured output, {other_model}. Otherwise {endpoint}."
            )
        case Kind.TIMEOUT:
            message = (
                f"{who} timed out{status}. Try again later, or allow more than "
                f"{settings.timeout_seconds:g} seconds with {cure.set('timeout_seconds', 'NUMBER')}."
            )
        case Kind.CRASHED:
            message = "`claude -p` ended without a result. Run `claude update`, then try `claude -p hello`."
        case Kind.UNAVAILABLE:
            message = f"{who} is not answering properly{status}. Try again later, or {endpoint}."
        case _:
            message = f"The connection to {who} failed. Check the network, and {endpoint}."
    return ProviderError(message)


class _Cures:
    """The later stages may have a provider of their own, and then their settings have other names."""

    def __init__(self, project: Project, settings: Settings) -> None:
        saved, provider = project.settings, settings.provider
        elsewhere = provider == saved.judge_provider != saved.provider
        self._judges = {
            "model": elsewhere or settings.model == saved.judge_model != "",
            "base_url": elsewhere or settings.base_url == saved.judge_base_url != "",
        }
        self.key = (
            f"Save a valid key in {config.key_file(project.home, provider)}."
            if elsewhere
            else f"Save a valid key with `compile-wiki init --provider {provider}`, "
            "or set COMPILE_WIKI_API_KEY for one command."
        )

    def set(self, name: str, value: str) -> str:
        return f"`compile-wiki config set {'judge_' if self._judges.get(name) else ''}{name} {value}`"


def _host(url: str) -> str:
    """Only the host and port, since a URL can hold a password. Empty if the URL is of no use."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and url.isprintable()
        return f"{parts.hostname}{f':{parts.port}' if parts.port else ''}" if usable else ""
    except ValueError:
        return ""
