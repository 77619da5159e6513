"""Settings: the defaults, then `config.toml`, then its table for the project, then the environment.

This is a plain dataclass because every command loads it, and importing pydantic alone would take
longer than `status` is allowed to. For the same reason, what only `save` or an error needs is imported late.
"""

import os
import re
import sys
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from compile_wiki.core.errors import CompileWikiError, UsageError
from compile_wiki.core.files import locked, make_private, read_text, write_text
from compile_wiki.hook.switches import CONFIG

PROVIDERS = ("offline", "anthropic", "groq", "claude-cli", "openai")
PROVIDER_BOUND = ("model", "base_url", "api_key", "api_key_env", "input_price", "output_price")
ENV_PREFIX = "COMPILE_WIKI_"


def _setting(default: Any, about: str, choices: tuple[str, ...] = (), least: float = 0) -> Any:
    return field(default=default, metadata={"about": about, "choices": choices, "least": least})


@dataclass(frozen=True)
class Settings:
    provider: str = _setting("offline", "Who extracts learnings.", PROVIDERS)
    model: str = _setting("", "The model's id. Empty means the provider's default.")
    base_url: str = _setting("", "The provider's endpoint. `openai` needs one.")
    api_key: str = field(
        default="", repr=False, metadata={"about": "The provider's key. It is saved in an owner-only file."}
    )
    api_key_env: str = _setting("", "The name of a variable that holds the key.")
    judge_provider: str = _setting(
        "", "Who judges, summarises and reranks. Empty means `provider`.", ("", *PROVIDERS)
    )
    judge_model: str = _setting("", "The model for those later stages.")
    judge_base_url: str = _setting("", "The endpoint for those later stages.")
    daily_budget_usd: float = _setting(1.0, "The most to spend in a day, over all projects.")
    daily_calls: int = _setting(200, "The most calls in a day to models that have no price.")
    input_price: float = _setting(0.0, "Dollars per million input tokens. 0 means the built-in price.")
    output_price: float = _setting(0.0, "Dollars per million output tokens. 0 means the built-in price.")
    request_tokens: int = _setting(0, "The largest prompt to send. 0 means the provider's default.")
    reply_tokens: int = _setting(0, "The longest reply to ask for. 0 means the provider's default.")
    parallel_calls: int = _setting(0, "Calls in flight at once. 0 means the provider's default.")
    timeout_seconds: float = _setting(120.0, "How long to wait for one reply.", least=0.01)
    idle_seconds: float = _setting(300.0, "How long a session is quiet before it is compiled.")
    context_chars: int = _setting(6000, "The size of the start-up context. More than 9,000 counts as 9,000.")
    review: str = _setting(
        "optional",
        "With `required`, nothing reaches the agent until you accept it.",
        ("optional", "required"),
    )
    redact: tuple[str, ...] = _setting((), "Your own regular expressions to redact.")
    embedding_model: str = _setting(
        "Xenova/all-MiniLM-L6-v2", "A Hugging Face repository or a folder. Empty means keywords only."
    )
    chroma_url: str = _setting("", "A Chroma server to use in place of the embedded index.")
    wiki: str = _setting("", "The wiki's folder, per project. Empty means the usual place.")
    commits: bool = _setting(False, "Read new commit messages in every compile, as `run --commits` does.")
    share: bool = _setting(False, "Run `share` after every compile.")
    sync_name: str = _setting("", "The project's name for `sync`. Empty means its first commit.")
    enabled: bool = _setting(False, "Whether hooks act. `init` sets it for one project or for all.")
    paused: bool = _setting(False, "Set by `pause`, cleared by `resume`.")
    exclude: tuple[str, ...] = _setting((), "Folders or globs of projects never to touch.")

    def for_judging(self) -> "Settings":
        """The settings of the stages after extraction. A key never goes to another provider or endpoint."""
        provider = self.judge_provider or self.provider
        if provider == self.provider and self.judge_base_url in ("", self.base_url):
            return replace(self, model=self.judge_model or self.model)
        return Settings(
            provider=provider,
            model=self.judge_model,
            base_url=self.judge_base_url,
            api_key="none" if provider == self.provider else "",
            daily_budget_usd=self.daily_budget_usd,
            daily_calls=self.daily_calls,
            timeout_seconds=self.timeout_seconds,
        )


FIELDS = {setting.name: setting for setting in fields(Settings)}


def default_home() -> Path:
    return Path(os.environ.get("COMPILE_WIKI_HOME") or "~/.compile-wiki").expanduser().absolute()


def load(home: Path, project: Path | None, given: Mapping[str, Any] | None = None) -> Settings:
    """The saved settings for the project, overridden by those `given` for this one command."""
    saved = read_saved(home)
    own = saved.pop("projects", {}).get(str(project), {})
    saved.pop("sync_name", None)  # One name for all projects would pour them into one.
    values: dict[str, Any] = {}
    for layer in (saved, own, given or {}):
        # A model, endpoint or key that was meant for one provider must not reach another.
        if layer.get("provider") not in (None, values.get("provider")) and "provider" in values:
            values = {name: value for name, value in values.items() if name not in PROVIDER_BOUND}
        values.update(layer)
    return Settings(**values)


def from_environment() -> dict[str, Any]:
    """The COMPILE_WIKI_* settings. Only commands use them: a repository can set a hook's environment."""
    given = {}
    for name, setting in FIELDS.items():
        variable = ENV_PREFIX + name.upper()
        text = os.environ.get(variable)
        # An empty variable counts only where it overrides a default, as for the embedding model.
        if text is not None and (text or setting.default):
            given[name] = parse(name, text, variable)
    return given


def read_saved(home: Path) -> dict[str, Any]:
    """The checked contents of `config.toml`, with each project's table under "projects"."""

    def checked(table: dict[str, Any], source: str) -> dict[str, Any]:
        return {name: _check(name, value, source) for name, value in table.items()}

    saved, path = read_unchecked(home), home / CONFIG
    tables = saved.pop("projects", {}).items()
    projects = {root: checked(table, f"{path}, for {root}") for root, table in tables}
    return {**checked(saved, str(path)), "projects": projects}


def read_unchecked(home: Path) -> dict[str, Any]:
    path = home / CONFIG
    if not path.exists():
        return {}
    try:
        saved = tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise CompileWikiError(f"{path} is not valid TOML: {error}. Mend it in an editor.") from None
    projects = saved.get("projects", {})
    if not isinstance(projects, dict) or not all(isinstance(table, dict) for table in projects.values()):
        raise CompileWikiError(f'{path}: write each project as a table, [projects."/its/path"].')
    for root in projects:
        if root != (whole := os.path.abspath(os.path.expanduser(root))):
            raise CompileWikiError(f'{path}: [projects."{root}"] matches no project. Write it as "{whole}".')
    return saved


def parse(name: str, text: str, source: str = "the command line") -> Any:
    """A setting's value from text. A list is a TOML array, or one item as it stands."""
    kind: type = type(FIELDS[name].default) if name in FIELDS else str
    value: Any = text
    try:
        if kind is tuple:
            is_array = re.match(r"""\[\s*["'\]]""", text)
            value = tomllib.loads(f"items = {text}")["items"] if is_array else [text]
        elif kind is bool:
            value = {"true": True, "1": True, "false": False, "0": False}[text.strip().lower()]
        elif kind is not str:
            value = kind(text)
    except (ValueError, KeyError, RecursionError):
        pass  # The check below says what was expected.
    return _check(name, value, source)


def check_name(name: str, source: str = "the command line") -> None:
    if name not in FIELDS:
        from difflib import get_close_matches

        near = get_close_matches(name.lower(), FIELDS, 1)
        hint = f"Did you mean `{near[0]}`?" if near else "docs/settings.md lists them."
        raise UsageError(f"There is no setting `{name}` (in {source}). {hint}")


def _check(name: str, value: Any, source: str) -> Any:
    check_name(name, source)
    kind: type = type(FIELDS[name].default)
    rules = FIELDS[name].metadata
    if rules.get("choices"):
        value = value.strip().lower() if isinstance(value, str) else value
        valid = value in rules["choices"]
        expected = "one of " + ", ".join(filter(None, rules["choices"]))
    elif kind is tuple:
        valid = isinstance(value, list) and all(isinstance(item, str) and item for item in value)
        expected = 'a list of strings, such as ["a", "b"]'
    elif kind in (int, float):
        valid = type(value) in (int, kind) and rules["least"] <= value <= sys.maxsize
        number = "whole number" if kind is int else "number"
        expected = f"a {number}, {rules['least']} or more"
    else:
        valid = type(value) is kind
        expected = "true or false" if kind is bool else "a string"
    if not valid:
        raise UsageError(f"`{name}` is {value!r} in {source}. It must be {expected}.")
    if name == "redact":
        for pattern in value:
            try:
                re.compile(pattern)
            except (re.error, OverflowError, RecursionError) as error:
                message = f"`redact` in {source}: {pattern!r} is no valid pattern ({error})."
                raise UsageError(message) from None
    return kind(value)


def save(home: Path, values: Mapping[str, Any], project: Path | None = None) -> None:
    """Save settings for one project or for all, keeping the file's comments. None removes a setting."""
    import tomlkit

    path = make_private(home) / CONFIG
    with locked(home / "config.lock"):
        try:
            document = tomlkit.parse(read_text(path) if path.exists() else "")
        except ValueError as error:
            raise CompileWikiError(f"{path} is not valid TOML: {error}. Mend it in an editor.") from None
        table: Any = document
        if project:
            projects = document.setdefault("projects", tomlkit.table(is_super_table=True))
            table = projects.setdefault(str(project), tomlkit.table())
        for name, value in values.items():
            if value is None:
                table.pop(name, None)
            else:
                table[name] = list(value) if isinstance(value, tuple) else value
        if project and not table:
            del projects[str(project)]
        write_text(path, tomlkit.dumps(document))


def key_file(home: Path, provider: str) -> Path:
    return home / "keys" / provider


def save_key(home: Path, provider: str, key: str) -> None:
    make_private(key_file(home, provider).parent)
    write_text(key_file(home, provider), key)


def api_key(home: Path, settings: Settings) -> str:
    """The key that the user gave us, or "". A provider's usual variable counts only if it was named."""
    if settings.api_key:
        return settings.api_key
    if settings.api_key_env:
        return os.environ.get(settings.api_key_env, "")
    path = key_file(home, settings.provider)
    return read_text(path).strip() if path.exists() else ""
