"""An agent's JSON file of settings, changed so that all else in it stays as it was."""

import json
import os
import re
from copy import deepcopy
from pathlib import Path
from typing import Any

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import make_private, read_text, saved_like, write_bytes

Json = dict[str, Any]


class SettingsFile:
    """Change `data`, then save. A file that is not sound is refused here, before anything is changed."""

    switches: tuple[str, ...] = ()  # The keys under `hooks` that are no events.

    def __init__(self, path: Path) -> None:
        self.path = path
        self.backup = path.with_name(f"{path.name}.before-compile-wiki")
        self._text = read_text(self.path) if self.path.exists() else ""
        self._saved = self._parsed(self._text)
        self.data = deepcopy(self._saved)

    def _parsed(self, text: str) -> Json:
        try:
            data = json.loads(text if text.strip() else "{}")
            json.dumps(data, allow_nan=False)
        except (ValueError, RecursionError) as error:
            raise self._refusal(f"is not valid JSON ({error})") from None
        if flaw := _flaw_in(data, self.switches):
            raise self._refusal(f"has the wrong shape: {flaw}")
        return dict(data)

    def _refusal(self, cause: str) -> CompileWikiError:
        return CompileWikiError(f"{self.path} {cause}. It was left untouched. Mend it, then try again.")

    def hooks(self) -> dict[str, list[Json]]:
        """Each event's groups of hooks."""
        return {
            name: groups for name, groups in self.data.get("hooks", {}).items() if name not in self.switches
        }

    def check_writable(self) -> None:
        real = self.path.resolve()
        if any(path.exists() and not os.access(path, os.W_OK) for path in (real, real.parent)):
            raise self._refusal("is read-only")

    def back_up(self) -> bool:
        if not self.path.exists():
            self.backup.unlink(missing_ok=True)
            return False
        write_bytes(self.backup, self.path.read_bytes())
        return True

    def save(self) -> bool:
        """Return whether there was a change to save."""
        if self.data == self._saved:
            return False
        text = self._as_text()
        make_private(self.path.resolve().parent)
        write_bytes(self.path, saved_like(self.path, text).encode(errors="backslashreplace"))
        self._saved = deepcopy(self.data)
        return True

    def _as_text(self) -> str:
        indent = re.search(r"\n([ \t]+)\S", self._text)
        return json.dumps(self.data, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"

    def restore(self) -> bool:
        """Put back the very bytes that we backed up, if `data` means the same. Return whether it did."""
        try:
            former = self._parsed(read_text(self.backup) if self.backup.exists() else "")
        except CompileWikiError:
            return False
        if _tidied(former) != _tidied(self.data):
            return False
        if self.backup.exists():
            write_bytes(self.path, self.backup.read_bytes())
            self.backup.unlink()
        else:
            self.path.resolve().unlink(missing_ok=True)
        return True

    def replace_list(self, section: str, name: str, items: list[Any]) -> None:
        """Set a list such as `hooks.Stop`. An empty list is removed, and then an empty section."""
        if items == self.data.get(section, {}).get(name, []):
            return
        self.data.setdefault(section, {})[name] = items
        if not items:
            del self.data[section][name]
        if not self.data[section]:
            del self.data[section]


def _flaw_in(data: Any, switches: tuple[str, ...]) -> str:
    if not isinstance(data, dict):
        return "it must be one object, {...}"
    for section in ("hooks", "permissions"):
        if not isinstance(data.get(section, {}), dict):
            return f"`{section}` must be an object"
    if not isinstance(data.get("permissions", {}).get("allow", []), list):
        return "`permissions.allow` must be a list"
    for event, groups in data.get("hooks", {}).items():
        if event in switches:
            continue
        if not _are_objects(groups) or not all(_are_objects(group.get("hooks", [])) for group in groups):
            return f'`hooks.{event}` must be a list such as [{{"hooks": [{{...}}]}}]'
    return ""


def _are_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _tidied(data: Json) -> Json:
    """Without the empty lists and objects that adding and removing our entries can lose."""
    return data | {
        section: {name: value for name, value in data.get(section, {}).items() if value != []}
        for section in ("hooks", "permissions")
    }
