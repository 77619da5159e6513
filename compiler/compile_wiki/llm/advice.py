"""What to tell the user when a provider cannot be used. No word here comes from a provider or a model."""

import os
import shutil
from urllib.parse import urlsplit

from compile_wiki.core import config
from compile_wiki.core.config import Settings
from compile_wiki.core.errors import BadReply, CompileWikiError, ProviderError, ReplyTooLong, TooLarge
from compile_wiki.core.project import Project
from compile_wiki.llm import claude_login
from compile_wiki.llm.defaults import DEFAULTS
from compile_wiki.llm.outcome import Kind, Outcome


def checked_key(project: Project, settings: Settings) -> str:
    """The key to send, which may be empty. Raises ProviderError if the settings are not complete."""
    provider, usual = settings.provider, DEFAULTS[settings.provider].key_variable
    advice = _Advice(project, settings)
    if not settings.model:
        raise ProviderError(f"The provider {provider} needs a model. Run {advice.set('model', 'NAME')}.")
    if (settings.base_url or provider == "openai") and not _host(settings.base_url):
        example = advice.set("base_url", "http://localhost:11434/v1" if provider == "openai" else "URL")
        raise ProviderError(f"The provider {provider} needs an http or https endpoint. Run {example}.")
    if provider == "claude-cli" and not shutil.which("claude"):
        raise ProviderError(
            "The provider claude-cli needs `claude` on the PATH. Install Claude Code, "
            "or choose another provider with `compile-wiki init --provider NAME`."
        )
    key = config.api_key(project.home, settings)
    if usual and not key:
        key = os.environ.get(usual, "")
    key = key.strip()
    if usual and not key:
        unset = f" (${settings.api_key_env} is not set)" if settings.api_key_env else ""
        raise ProviderError(f"There is no API key for {provider}{unset}. {advice.save_key}")
    if not (key.isascii() and key.isprintable()):
        raise ProviderError(
            f"The API key for {provider} holds a character that no key has. {advice.save_key}"
        )
    return key


def error_for(outcome: Outcome, project: Project, settings: Settings) -> CompileWikiError:
    """The error for a request whose last attempt had this outcome."""
    advice = _Advice(project, settings)
    provider, model, host = settings.provider, settings.model, _host(settings.base_url)
    who = f"{provider} at {host}" if host else provider
    status = f" (HTTP {outcome.status})" if outcome.status and outcome.status != 200 else ""
    other_model = f"choose another model with {advice.set('model', 'NAME')}"
    endpoint = f"check the endpoint, which {advice.set('base_url', 'URL')} changes"
    match outcome.kind:
        case Kind.INVALID | Kind.REFUSED:
            did = "refused the request" if outcome.kind is Kind.REFUSED else "gave an invalid reply"
            return BadReply(f"{model} {did}, also when asked again. If this goes on, {other_model}.")
        case Kind.CUT_OFF:
            return ReplyTooLong(
                f"The reply of {model} was cut off at {settings.reply_tokens} tokens. "
                f"Allow more with {advice.set('reply_tokens', 'NUMBER')}."
            )
        case Kind.TOO_LARGE:
            return TooLarge(
                f"The request was too large for {model}{status}. "
                f"Go below {settings.request_tokens} with {advice.set('request_tokens', 'NUMBER')}."
            )
        case Kind.ONLY_THOUGHT:
            message = (
                f"{model} used up its {settings.reply_tokens} reply tokens on thinking. Allow more with "
                f"{advice.set('reply_tokens', 'NUMBER')}, or {other_model}."
            )
        case Kind.FORBIDDEN:
            message = (
                f"{who} does not allow the use of {model}{status}. Allow the model in the account's "
                f"permissions, or {other_model}. A blocked region or network gets the same answer."
            )
        case Kind.UNAUTHORIZED if provider == "claude-cli":
            message = f"Claude Code's login or key was not accepted{status}. {how_to_log_in(project)}"
        case Kind.UNAUTHORIZED:
            message = f"{who} did not accept the API key{status}. {advice.save_key}"
        case Kind.NO_CREDIT:
            message = (
                f"The {provider} account is out of credit or at its spending limit{status}. "
                "Add credit, raise the limit, or use another API key."
            )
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
                f"{settings.timeout_seconds:g} seconds with {advice.set('timeout_seconds', 'NUMBER')}."
            )
        case Kind.CRASHED:
            message = "`claude -p` ended without a result. Run `claude update`, then try `claude -p hello`."
        case Kind.UNAVAILABLE:
            message = f"{who} is not answering properly{status}. Try again later, or {endpoint}."
        case _:
            message = f"The connection to {who} failed. Check the network and any proxy, and {endpoint}."
    return ProviderError(message)


def error_for_text(outcome: Outcome, settings: Settings) -> BadReply:
    """The error for a request that is turned away while others are taken."""
    return BadReply(
        f"{settings.provider} rejected one request (HTTP {outcome.status}), but accepts others. "
        "If this goes on, that piece of text is set aside."
    )


def how_to_log_in(project: Project) -> str:
    if (saved := claude_login.file(project.home)).exists():
        return (
            "Export a valid login and run `compile-wiki init`, "
            f"or delete {saved} and run `claude`, then `/login`."
        )
    return (
        "Run `claude`, then `/login`. If your login is exported in the shell, "
        "run `compile-wiki init` there, and let it save the login for background compiles."
    )


class _Advice:
    """How to change a setting or the key. For the judge's model, the settings start with `judge_`."""

    def __init__(self, project: Project, settings: Settings) -> None:
        saved, provider = project.settings, settings.provider
        has_own_provider = provider == saved.judge_provider and provider != saved.provider
        self._judges_own = set()  # The names of the settings that the judge has for itself.
        if has_own_provider or (saved.judge_model and settings.model == saved.judge_model):
            self._judges_own.add("model")
        if has_own_provider or (saved.judge_base_url and settings.base_url == saved.judge_base_url):
            self._judges_own.add("base_url")
        if has_own_provider:
            self.save_key = f"Save a valid key in {config.key_file(project.home, provider)}."
        else:
            self.save_key = (
                f"Save a valid key with `compile-wiki init --provider {provider}`, "
                "or set COMPILE_WIKI_API_KEY for one command."
            )

    def set(self, name: str, value: str) -> str:
        prefix = "judge_" if name in self._judges_own else ""
        return f"`compile-wiki config set {prefix}{name} {value}`"


def _host(url: str) -> str:
    """Only the host and port, since a URL can hold a password. Empty if the URL is of no use."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or not url.isprintable():
            return ""
        return f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname
    except ValueError:
        return ""
