"""The single values that a store keeps from one run to the next."""

import json
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from compile_wiki.store.database import Table

T = TypeVar("T")


class Stored(Generic[T]):
    """An attribute that lives in the `meta` table. Its name is part of the store's format."""

    def __init__(self, default: Callable[[], T]) -> None:
        self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, state: "State", owner: type | None = None) -> T:
        text = state.db.value("SELECT value FROM meta WHERE name = ?", self.name)
        return self.default() if text is None else json.loads(text)

    def __set__(self, state: "State", value: T) -> None:
        if value != self.__get__(state):
            state.db.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", self.name, json.dumps(value))


class State(Table):
    """Reading gives a copy, so a list or a dictionary that was changed must be assigned again."""

    identity = Stored(str)  # Random, so that an index can tell which store it was made from.
    latest_activity = Stored(str)
    problems = Stored(dict[str, str])
    notices = Stored(list[list[Any]])  # A time and a message, to be shown once.

    extractor = Stored(list[str])  # The model and the prompt's version that read transcripts last.
    unopened = Stored(dict[str, str])  # Transcripts that could not be opened, with the reason.
    searched_at = Stored(float)  # When other projects' folders were last searched for sessions that moved.
    taken_back = Stored(list[str])  # Source lines whose learnings are yet to be withdrawn.
    cited_by_people = Stored(dict[str, str])  # Each entry's version when a person's prose last cited it.
    to_summarise = Stored(list[str])  # Topics.

    uncommitted = Stored(list[str])  # Files of the wiki that we wrote and have yet to commit.
    wiki_head = Stored(str)
    wiki_branch = Stored[str | None](lambda: None)  # Of the repository that the wiki lies in.
    read_from = Stored(str)  # The git directory and the branch of the pages that were read back last.
    copies = Stored(dict[str, str])  # Files that are copies of pages, each with a hash of its text.
    read_back_at = Stored(float)
    entry_template = Stored(str)  # Its version.

    deliveries_taken_at = Stored(float)
    outcomes = Stored(lambda: {"corrections_repeated": 0, "errors_recurred": 0})
    failing_fixes = Stored(list[str])  # Past errors whose fix has stopped working.
    lessons = Stored(list[str])  # The ids of the lessons on errors that were ever made or asked for.
    has_new_errors = Stored(bool)  # Whether a model has yet to be asked about those that came back.
    doubted_fixes = Stored(dict[str, str])  # Source lines of fixes that must wait for review, and why.
    fixes_checked = Stored(int)  # The revision up to which learnings were checked for harmful fixes.
    old_fixes_rechecked = Stored(bool)

    team_files = Stored(dict[str, str])  # Each team entry's path.
    team_verdicts = Stored(list[list[str]])  # Two hashes of statements, and how the judge related them.
    compared = Stored(list[int])  # The user's and the team's revision, when they were last judged.

    sorted_by_subject = Stored(list[str])  # The ids that a model has sorted, whether or not they moved.
    upkeep_seen = Stored(list[str])  # A hash of each topic as the model last saw it.
    checked_revision = Stored(int)  # This and the branch tips are as of the last check for stale learnings.
    checked_tips = Stored(list[str])
    changed_in_code = Stored(dict[str, str])  # For a learning whose value a commit changed, those lines.
    stale_marks = Stored(dict[str, str])  # For each stale learning, a hash of what is gone or changed.

    archived_originals = Stored(dict[str, Any])  # What `import --archive` moved, for `undo`.
    decided_elsewhere = Stored(dict[str, str])  # When a person decided on a learning from an export.

    root_commit = Stored(str)
    sync_progress = Stored(dict[str, Any])  # `sync/replica.py` describes it.
    purged_unsynced = Stored(list[str])  # Ids and hashes of statements, for the other machines to purge.
