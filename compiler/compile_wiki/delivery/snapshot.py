"""Write the snapshot that hooks read. `hook/shared/snapshot.py` describes its format."""

import json
import time
from typing import Any

from compile_wiki.agents import AGENTS, hooks
from compile_wiki.agents.claude_code.memory import MEMORY_FILE
from compile_wiki.core.files import read_text, write_text
from compile_wiki.core.learning import Learning
from compile_wiki.core.project import Project
from compile_wiki.core.templates import places
from compile_wiki.delivery import context, guards, handoffs, recall
from compile_wiki.hook.shared.snapshot import FILE, FORMAT, Snapshot, stamp
from compile_wiki.hook.switches import CONFIG
from compile_wiki.store import Store
from compile_wiki.wiki.layout import page_paths
from compile_wiki.wiki.render import Renderer

NEWS = 99  # The most new learnings that the user is told of at the start of a session.
CHANGED = [0, 0]  # A stamp that no file has.


def write(project: Project, store: Store, by_hand: bool = False) -> None:
    """`by_hand` says that a command made the change."""
    instructions = hooks.loaded_by_all(project)
    others = [project.home / CONFIG, *instructions, *guards.files(project).values()]
    in_use = hooks.in_use()
    others += [agent.hooks_file() for agent in AGENTS if agent not in in_use]  # A new one may load fewer.
    others += [path for name in ("page", "entry", "index") for path in places(project, name)]
    if not project.is_profile:
        others += [project.wiki, project.wiki / MEMORY_FILE]
        others += [project.wiki / f"{name}.md" for name in store.state.copies]
    watched = {str(path): stamp(str(path)) for path in others}
    is_on_hold = "midway" in store.state.problems  # Then it is git that has changed the pages.
    for name, record in store.pages.all().items():
        page = project.wiki / f"{name}.md"
        found = stamp(str(page))
        is_unedited = is_on_hold or (found and read_text(page) == record.baseline)
        watched[str(page)] = found if is_unedited else CHANGED

    renderer, pages = Renderer(project), page_paths(project, store)

    def as_entry(learning: Learning) -> dict[str, Any]:
        """A learning as hooks need it: its line for the model, and its text on its page."""
        return {
            "id": learning.id,
            "line": context.line(learning),
            "topic": learning.topic,
            "block": "\n".join(renderer.entry(learning, pages[learning.topic].stem)),
            "rule": learning.is_rule or learning.pinned,
        }

    chosen = context.choose_from(store, instructions, project.root)
    last = Snapshot(str(project.folder)).data
    is_typed = by_hand and _only_typed_since(store, last.get("revision"))
    recall.update(project, store, as_entry, renderer.entry_template.version, keep_errors=is_typed)
    if is_typed and last.get("handoffs"):
        latest_handoffs = last["handoffs"]
    else:
        latest_handoffs = handoffs.write(project, store)
    due = [max(job.due, job.retry_at) for job in store.queue.jobs()]
    data = {
        "format": FORMAT,
        "fixes_checked": True,
        "revision": store.learnings.revision(),
        "entries": [as_entry(learning) for learning in chosen],
        "pages": {topic: str(page) for topic, page in pages.items()},
        "handoffs": [] if project.settings.review == "required" else latest_handoffs,
        "watched": watched,
        "news": store.learnings.news(NEWS),
        "notices": store.state.notices,
        "problems": list(store.state.problems.values()),
        "wake_at": time.time() if is_on_hold else min(due, default=None),
    }
    write_text(project.folder / FILE, json.dumps(data))


def _only_typed_since(store: Store, revision: int | None) -> bool:
    """Whether no learning from a session has changed. Only those bear on errors and hand-offs."""
    if revision is None:
        return False
    changed = store.learnings.changed_since(revision)
    return bool(changed) and not any(store.learnings.evidence(learning.id) for learning in changed)


def add_problem(project: Project, message: str, wake_at: float) -> None:
    """For a failure that kept us from publishing: the next session must hear of it all the same."""
    snapshot = Snapshot(str(project.folder))
    if snapshot.is_newer:  # It is not ours to change, and hooks say so themselves.
        return
    data = snapshot.data or {"format": FORMAT, "watched": {}}
    data |= {"problems": [message], "wake_at": wake_at, "revision": None}
    write_text(project.folder / FILE, json.dumps(data))
