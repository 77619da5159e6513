"""Which of a session's records a project may read. Each belongs to the project that it was said in."""

from compile_wiki.core import config, pauses
from compile_wiki.core.project import Project, recorded_root
from compile_wiki.hook.switches import ONGOING, is_excluded
from compile_wiki.sources.source import Pauses

ALWAYS = [["", ONGOING]]  # One pause that covers all time.


class Scope:
    def __init__(self, project: Project, takes_any: bool) -> None:
        """With `takes_any`, the user named the files, so it does not matter where they were recorded."""
        self.project, self.takes_any = project, takes_any
        self.pauses = pauses.spans(project)

    def closed_times(self, folder: str, has_moved: bool) -> Pauses:
        """The times at which what was said in the folder is not read.

        A session that never moved is the project's even if the folder is not, as after a rename.
        """
        root = recorded_root(folder)
        if root == self.project.root:
            return self.pauses
        if has_moved and not self.takes_any:
            return ALWAYS
        if root is None:
            return self.pauses
        other = Project(root, self.project.home, config.load(self.project.home, root))
        if is_excluded(str(root), self.project.settings.exclude) or other.is_excluded:
            return ALWAYS
        return self.pauses + pauses.spans(other)
