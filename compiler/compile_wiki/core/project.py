"""A project: its settings and where its things live."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from compile_wiki.core import config
from compile_wiki.core.config import Settings
from compile_wiki.core.errors import CompileWikiError, UsageError
from compile_wiki.core.files import locked, make_private, read_text, write_text
from compile_wiki.hook.claude_code.folders import claude_config_dir, has_claude_code, memory_folder_of
from compile_wiki.hook.identity import checkout_of, folder_of, key_of, project_of
from compile_wiki.hook.shared.team import VIEWS
from compile_wiki.hook.switches import is_excluded, is_on


def root_of(folder: Path) -> Path:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Give --project the folder that you work in.")
    return Path(project_of(str(folder)))


def recorded_root(folder: str) -> Path | None:
    """The project of a folder that a transcript names, unless that is no path on this system."""
    if not os.path.isabs(folder) or re.search(r"[\x00\ud800-\udfff]", folder):
        return None
    return Path(project_of(folder))


@dataclass(frozen=True)
class Project:
    """The user's own profile is a project too: its root is our home, and its wiki is one page."""

    root: Path
    home: Path
    settings: Settings
    worktree: Path | None = field(default=None, compare=False)  # The checkout that we were called in.

    @classmethod
    def at(cls, folder: Path, home: Path, given: Mapping[str, Any] | None = None) -> "Project":
        root = root_of(folder)
        return cls(root, home, config.load(home, root, given), Path(checkout_of(str(folder)) or root))

    def profile(self) -> "Project":
        return Project(self.home, self.home, self.settings)

    def team(self) -> "TeamView":
        return TeamView(self.root, self.home, self.settings, self.worktree)

    @property
    def checkout(self) -> Path:
        return self.worktree or self.root

    def shortened(self, subject: str) -> str:
        """A path in the project as we store it. Anything else stays as it is."""
        path = Path(subject)
        return path.relative_to(self.root).as_posix() if self.root in path.parents else subject

    @property
    def is_profile(self) -> bool:
        return self.root == self.home

    @property
    def is_on(self) -> bool:
        return is_on(str(self.root), vars(self.settings))

    @property
    def is_excluded(self) -> bool:
        return not self.is_profile and is_excluded(str(self.root), self.settings.exclude)

    def refuse_if_excluded(self) -> None:
        if self.is_excluded:
            raise CompileWikiError(f"{self.root} is excluded. Take it off the `exclude` setting to use it.")

    @cached_property
    def folder(self) -> Path:
        return self.home / "user" if self.is_profile else Path(folder_of(str(self.home), str(self.root)))

    @property
    def store_path(self) -> Path:
        return self.folder / "store.db"

    @cached_property
    def memory_folder(self) -> Path:
        """Where the agent keeps its own memory of the project."""
        return memory_folder_of(self.root)

    @cached_property
    def wiki(self) -> Path:
        if self.is_profile:
            return self.home
        return self.own_wiki if self.wiki_is_taken else self._wanted_wiki

    @property
    def _wanted_wiki(self) -> Path:
        chosen = self.settings.wiki
        return self.root / Path(chosen).expanduser() if chosen else self._default_wiki

    @property
    def _default_wiki(self) -> Path:
        """It stays where it was first written, also with several CLAUDE_CONFIG_DIRs or a later install."""
        if self._wiki_record.exists():
            config_dir, folder = map(Path, json.loads(read_text(self._wiki_record)))
            if config_dir != claude_config_dir() and folder.is_dir():
                return folder
        return self.memory_folder if has_claude_code() or self.memory_folder.is_dir() else self.own_wiki

    @property
    def own_wiki(self) -> Path:
        """The place for a wiki that cannot be in the memory folder."""
        return self.folder / "wiki"

    @property
    def wiki_is_in_other_config_dir(self) -> bool:
        if self.wiki != self._default_wiki or self.wiki == self.own_wiki:
            return False
        return self.wiki.resolve() != self.memory_folder.resolve()

    @property
    def memory_folder_is_taken(self) -> bool:
        """Whether another project has its wiki there."""
        claim = self._claim_on(self.memory_folder)
        return claim.exists() and Path(read_text(claim)) != self.root

    @property
    def _wiki_record(self) -> Path:
        return self.folder / "wiki-folder.json"

    @property
    def wiki_is_taken(self) -> bool:
        """Whether another project has its wiki where this one's belongs."""
        claim = self._claim_on(self._wanted_wiki)
        owner = Path(read_text(claim)) if claim.exists() else self.root
        # A repository that was renamed takes its wiki back by naming the folder.
        return owner != self.root and (owner.exists() or not self.settings.wiki)

    def claim_wiki(self) -> None:
        """Mark the wiki's folder as this project's, since two projects can map to one."""
        claim = self._claim_on(make_private(self.wiki))
        make_private(claim.parent)
        write_text(claim, str(self.root))
        if self.wiki == self.memory_folder and self.folder.exists():
            write_text(self._wiki_record, json.dumps([str(claude_config_dir()), str(self.wiki)]))
        elif self.wiki == self.own_wiki and self.wiki == self._default_wiki:
            write_text(self._wiki_record, json.dumps(["", str(self.wiki)]))

    def release_wiki(self) -> None:
        self._claim_on(self.wiki).unlink(missing_ok=True)

    def _claim_on(self, folder: Path) -> Path:
        return self.home / "owners" / key_of(str(folder.resolve()))

    @contextmanager
    def lock(self, name: str = "project") -> Iterator[None]:
        """Take locks in this order: compile, project, index. The system frees a dead holder's."""
        with locked(make_private(self.home / "locks") / f"{self.folder.name}.{name}"):
            yield


class TeamView(Project):
    """The team's entries in one checkout. They have a store, an index and a snapshot, but no pages."""

    @cached_property
    def folder(self) -> Path:
        return Path(folder_of(str(self.home), str(self.root)), VIEWS, key_of(str(self.checkout)))


def known_projects(home: Path, *, excluded: bool = False) -> list[Project]:
    """Every project that has a store, and the excluded ones only on request."""
    roots = [Path(read_text(path)) for path in sorted(home.glob("projects/*/root"))]
    projects = [Project(root, home, config.load(home, root)) for root in roots]
    return [project for project in projects if excluded or not project.is_excluded]


def vanished_roots(home: Path) -> list[Path]:
    """The projects whose folder was renamed, moved or deleted, the last used first."""
    marks = sorted(home.glob("projects/*/root"), key=lambda mark: -mark.parent.stat().st_mtime)
    roots = [Path(read_text(mark)) for mark in marks]
    return [root for root in roots if not os.path.exists(root)]
