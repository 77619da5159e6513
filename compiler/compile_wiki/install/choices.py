"""Save the user's choices, each where it takes effect: for all projects, or in one project's table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from compile_wiki.core import config
from compile_wiki.core.config import PROVIDER_BOUND, Settings
from compile_wiki.core.errors import UsageError

PROVIDER_CHOICE = ("provider", *PROVIDER_BOUND)


class Choices:
    """The saved settings: `shared` by all projects, and this one's `own`. Unchecked, so they can be fixed."""

    def __init__(self, home: Path, root: Path) -> None:
        self.home, self.root = home, root
        self.shared = config.read_unchecked(home)
        self.tables: dict[str, dict[str, Any]] = self.shared.pop("projects", {})
        self.own = self.tables.get(str(root), {})

    def enabled_roots(self) -> list[Path]:
        """The projects that were turned on one by one, paused or not."""
        return [Path(root) for root, table in self.tables.items() if table.get("enabled")]

    def is_any_enabled(self) -> bool:
        return bool(self.shared.get("enabled") or self.enabled_roots())

    def would_redirect_others(self, values: Mapping[str, Any]) -> bool:
        """Whether saving these for all would change where another project's sessions are sent."""
        others = [self.tables[str(root)] for root in self.enabled_roots() if root != self.root]
        follows = self.shared.get("enabled") or any("provider" not in table for table in others)
        return bool(follows) and any(
            name in values and values[name] != self.shared.get(name, getattr(Settings, name))
            for name in ("provider", "base_url")
        )

    def is_own(self, name: str) -> bool:
        """Whether this project's own table overrides the shared value of the setting."""
        return name in self.own or (name in PROVIDER_BOUND and "provider" in self.own)

    def save_shared(self, values: Mapping[str, Any]) -> None:
        if _changes_provider(values, self.shared.get("provider")):
            values = dict.fromkeys(PROVIDER_BOUND) | dict(values)
            for root, table in self.tables.items():
                if "provider" not in table:
                    config.save(self.home, dict.fromkeys(PROVIDER_BOUND), Path(root))
        config.save(self.home, values)

    def save_own(self, values: Mapping[str, Any]) -> None:
        inherited = self.shared.get("provider")
        if _changes_provider(values, self.own.get("provider", inherited), inherited):
            values = dict.fromkeys(PROVIDER_BOUND) | dict(values)
        config.save(self.home, values, self.root)

    def switch(self, name: str, value: bool) -> None:
        """Set `enabled` or `paused` for this project, leaving no entry that only repeats the default."""
        is_needed = value or self.shared.get(name)
        self.save_own({name: value if is_needed else None})


def _changes_provider(values: Mapping[str, Any], before: str | None, inherited: str | None = None) -> bool:
    """Whether a provider that the user chose gives way to another.

    A first choice is no change: an endpoint that was set ahead of it is meant for it.
    """
    if "provider" not in values or before is None:
        return False
    return (values["provider"] or inherited or Settings.provider) != before


def checked_key(provider: str, key: str) -> str:
    if provider == "offline":
        raise UsageError(
            "`offline` takes no key. Choose a provider with `compile-wiki init --provider NAME`."
        )
    key = key.strip()
    if not (key and key.isascii() and key.isprintable()):
        raise UsageError("That API key is empty, or holds a character that no key has. Copy it again.")
    return key


def save_key(home: Path, root: Path, key: str) -> Path:
    """Make this the key of the project's provider, in place of one that `config.toml` holds or names."""
    settings, choices = config.load(home, root), Choices(home, root)
    config.save_key(home, settings.provider, checked_key(settings.provider, key))
    for name in ("api_key", "api_key_env"):
        if name in choices.own:
            choices.save_own({name: None})
        if getattr(config.load(home, root), name):
            choices.save_shared({name: None})
    return config.key_file(home, settings.provider)
