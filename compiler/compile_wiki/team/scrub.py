"""Take out of an entry what belongs to one person's machine."""

import re
from dataclasses import replace
from pathlib import Path

from compile_wiki.core.learning import Learning
from compile_wiki.core.project import Project
from compile_wiki.core.text.redact import Redactor
from compile_wiki.team.folder import redacted

_STARTS = r"(?:(?<![\w.~/\\-])|(?<=file://)|(?<=\s-[A-Za-z]))"
_ENDS = r"(?![\w-]|\.\w)"
_WORKTREE = r"(?:[/\\](?:\.claude[/\\]worktrees|\.worktrees)[/\\][\w.-]+)?"
_ANY_HOME = (
    r"(?:/mnt/[a-z]|/[a-z]|/var)?/(?:home|Users)/[\w.@-]*\w|/root|[A-Za-z]:[/\\]+Users[/\\]+[\w.@-]*\w"
)


class Scrubber:
    def __init__(self, project: Project) -> None:
        self.redact, home = Redactor(project.settings.redact), Path.home()
        tops = sorted({project.root, project.checkout} - {home}, key=lambda top: -len(str(top)))
        tops += [Path("~", top.relative_to(home)) for top in tops if top.is_relative_to(home)]
        either = "|".join(map(_spellings, tops)) or "(?!)"
        self.in_project = re.compile(rf"{_STARTS}(?:{either}){_WORKTREE}{_ENDS}([/\\](?=[\w.*]))?")
        self.in_home = re.compile(f"{_STARTS}(?:{_spellings(home)}|{_ANY_HOME}){_ENDS}")

    def __call__(self, learning: Learning, sessions: set[str]) -> tuple[Learning, bool]:
        """The entry for the team, and whether it named a home folder, which now reads `~`."""
        texts, homes = [], 0
        for text in (learning.statement, learning.why, learning.fix):
            text, found = self.in_home.subn("~", self.in_project.sub(lambda m: "" if m[1] else ".", text))
            for session in filter(None, sessions):
                text = text.replace(session, "[session]")
            texts.append(text)
            homes += found
        entry = replace(learning, statement=texts[0], why=texts[1], fix=texts[2])
        return redacted(entry, self.redact), homes > 0


def _spellings(path: Path) -> str:
    return r"[/\\]+".join(map(re.escape, path.as_posix().split("/")))
