"""What there is to compile."""

from dataclasses import dataclass, field
from pathlib import Path

from compile_wiki.agents.claude_code import find
from compile_wiki.agents.claude_code.find import Stamps
from compile_wiki.core.project import Project
from compile_wiki.store import Store
from compile_wiki.store.queue import Job

NO_FILE = [0, 0]


@dataclass
class Work:
    """Transcripts with lines that are unread or not yet compiled. One that has expired can be among them."""

    transcripts: Stamps = field(default_factory=dict)
    redo: bool = False
    since: str = ""
    jobs: list[Job] = field(default_factory=list)  # What hooks queued, to be finished along with it.


def work_for(project: Project, store: Store, paths: list[Path], redo: bool = False, since: str = "") -> Work:
    """With no paths, all of the project's."""
    read, unfinished = store.queue.stamps(), store.queue.unfinished()
    jobs = [] if paths else store.queue.jobs()
    if paths:
        found = find.under(paths)
    else:
        queued = [path for job in jobs for path in find.with_subagents(job.path)]
        found = dict.fromkeys(unfinished, NO_FILE) | find.of_project(
            project, [*read, *queued, *store.state.unopened]
        )
    left = {
        path: stamp for path, stamp in found.items() if redo or stamp != read.get(path) or path in unfinished
    }
    return Work(left, redo, since, jobs)
