"""Write the files from which hooks take the guards. `hook/events/guards.py` reads them."""

import json
from pathlib import Path

from compile_wiki.core.files import write_text
from compile_wiki.core.guard import describe
from compile_wiki.core.learning import Guard, Learning
from compile_wiki.core.project import Project
from compile_wiki.hook import GUARD_EVENT, GUARDED_EVENTS, GUARDS_FILE


def files(project: Project) -> dict[str, Path]:
    return {event: project.folder / GUARDS_FILE.format(event) for event in GUARDED_EVENTS}


def write(project: Project, learnings: list[Learning]) -> None:
    guarded = {learning.id: learning for learning in learnings if learning.guards}.values()
    guards = [
        guard | {"rule": _rule(learning), "fires_on": describe(guard)}
        for learning in guarded
        if learning.status == "active"
        for guard in learning.guards
    ]
    for event, path in files(project).items():
        needed = [guard for guard in guards if _needs(guard, event)]
        # This file keeps the hook registered while a guard is only stopped, so that `restore` brings it back.
        if needed or (event == GUARD_EVENT and guarded):
            write_text(path, json.dumps({"guards": needed}))
        else:
            path.unlink(missing_ok=True)


def _needs(guard: Guard, event: str) -> bool:
    is_at_stop = guard.get("before") == "stop"
    if event == GUARD_EVENT:
        return not is_at_stop
    if event == "Stop":
        return is_at_stop
    return bool(guard["kind"] == "before")  # Only these need to know which commands have passed.


def _rule(learning: Learning) -> str:
    why = f" Why: {learning.why}" if learning.why else ""
    return f"- [{learning.id}] {learning.text()}{why}"
