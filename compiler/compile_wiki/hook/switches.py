"""Whether a project or a session is captured at all."""

import marshal
import os
import sys

from compile_wiki.hook import Json
from compile_wiki.hook.identity import folder_of, real_path

OFF_VARIABLE = "COMPILE_WIKI_OFF"
CONFIG = "config.toml"
SYNC_STATUS = "sync/status.json"  # It exists once sync is set up.
PAUSES = "pauses.json"
ONGOING = "9999"  # The end of a pause that has none yet. It sorts after every time.
HOOKS_READ = {"enabled": bool, "paused": bool, "exclude": list, "context_chars": int}
TRIAL, TRIAL_PASSED, TRIAL_FIRED = "COMPILE_WIKI_TRIAL", "passed", "fired"


def is_trial() -> bool:
    """`doctor` is running the hook, which then leaves no trace and says on stderr how it went."""
    return TRIAL in os.environ


def is_excluded(project: str, exclude: "list[str] | tuple[str, ...]") -> bool:
    """An item is a folder, which covers all below it, or a glob."""
    project = _folded(project)
    for item in exclude:
        item = _folded(os.path.expanduser(item))
        if any(mark in item for mark in "*?["):
            from fnmatch import fnmatch

            if fnmatch(project, item) or fnmatch(project + os.sep, os.path.join(item, "*")):
                return True
        if (project + os.sep).startswith(os.path.join(_folded(real_path(item)), "")):
            return True
    return False


def _folded(path: str) -> str:
    """File names ignore letter case on Windows, and by default on macOS."""
    return path.lower() if sys.platform in ("darwin", "win32") else path


def saved_settings(home: str, project: str) -> Json:
    """The project's settings as saved. They are cached, since a TOML parser is slow to import."""
    path, cache = os.path.join(home, CONFIG), os.path.join(home, "config.cache")
    stat = os.stat(path)
    stamp = (stat.st_mtime_ns, stat.st_size, stat.st_ino)
    try:
        with open(cache, "rb") as file:
            cached_stamp, saved = marshal.loads(file.read())
    except (OSError, EOFError, ValueError, TypeError):
        cached_stamp = None
    if cached_stamp != stamp:
        import json
        import tomllib

        with open(path, "rb") as file:
            encoding = json.detect_encoding(file.read(4))
        with open(path, encoding=encoding) as text:
            saved = tomllib.loads(text.read())
        try:
            with open(cache, "wb", opener=private) as out:
                out.write(marshal.dumps((stamp, saved)))
        except OSError:
            pass  # On a full disk, sessions should still get their context.
    settings = {**saved, **saved.get("projects", {}).get(project, {})}
    for name, value in settings.items():
        # Taken as it stands, `paused = "false"` would pause, and `Exclude` would exclude nothing.
        if name != name.lower() or not isinstance(value, HOOKS_READ.get(name, object)):
            raise ValueError(name)
    return settings


def is_on(project: str, settings: Json) -> bool:
    if settings.get("paused") or is_excluded(project, settings.get("exclude", ())):
        return False
    return bool(settings.get("enabled"))


def note_pause(home: str, project: str) -> None:
    """Record a pause that was made in the settings file, from when that changed. Backfills skip it."""
    folder = folder_of(home, project)
    path, saved = os.path.join(folder, PAUSES), "[]"
    if os.path.exists(path):
        with open(path, encoding="utf-8") as file:
            saved = file.read()
    if f'"{ONGOING}"' in saved:
        return
    import json
    from datetime import UTC, datetime

    changed = datetime.fromtimestamp(os.path.getmtime(os.path.join(home, CONFIG)), UTC)
    start = min(changed, datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    for private_folder in (os.path.dirname(folder), folder):
        os.makedirs(private_folder, 0o700, exist_ok=True)
    draft = f"{path}.{os.getpid()}"
    with open(draft, "w", opener=private) as file:
        json.dump([*json.loads(saved), [start, ONGOING]], file)
    os.replace(draft, path)


def private(path: str, flags: int) -> int:
    """An opener for files that only their owner may read."""
    return os.open(path, flags, 0o600)


def is_off() -> bool:
    return os.environ.get(OFF_VARIABLE, "").lower() not in ("", "0", "false")


def keep_out(home: str, session: str) -> None:
    """Remember a session that ran with COMPILE_WIKI_OFF, so that no backfill reads it either."""
    folder = os.path.join(home, "off")
    os.makedirs(folder, 0o700, exist_ok=True)
    open(os.path.join(folder, os.path.basename(session)), "wb", opener=private).close()


def kept_out(home: str) -> set[str]:
    folder = os.path.join(home, "off")
    return set(os.listdir(folder)) if os.path.isdir(folder) else set()
