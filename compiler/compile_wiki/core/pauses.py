"""When a project was paused. What was said then is never read, by a later `run` either."""

import json
from datetime import UTC, datetime

from compile_wiki.core.files import make_private, read_text, write_text
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.hook.switches import CONFIG, ONGOING, note_pause, saved_settings
from compile_wiki.hook.switches import PAUSES as FILE

Spans = list[list[str]]


def spans(project: Project) -> Spans:
    """Each pause's start and end. One that was made or lifted in the settings file dates from its change."""
    if project.settings.paused and (project.home / CONFIG).exists():
        home, root = str(project.home), str(project.root)
        if saved_settings(home, root).get("paused"):  # A variable in the environment has no such date.
            note_pause(home, root)
    path, settings = project.folder / FILE, project.home / CONFIG
    found: Spans = json.loads(read_text(path)) if path.exists() else []
    if found and found[-1][1] == ONGOING and not project.settings.paused:
        lifted = datetime.fromtimestamp(settings.stat().st_mtime, UTC) if settings.exists() else None
        found[-1][1] = timestamp(lifted)
        write_text(path, json.dumps(found))
    return found


def begin(project: Project) -> None:
    """`project` has the settings from before the pause."""
    found = spans(project)
    if not found or found[-1][1] != ONGOING:
        write_text(make_private(project.folder) / FILE, json.dumps([*found, [timestamp(), ONGOING]]))


def carry(source: Project, target: Project) -> None:
    """Add the pauses of a project whose folder is about to be replaced."""
    if found := spans(source):
        write_text(target.folder / FILE, json.dumps(spans(target) + found))
