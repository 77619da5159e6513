"""The record of every call to a model, over all projects, and the daily budget that rests on it."""

import os
import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

from compile_wiki.core.config import Settings
from compile_wiki.core.errors import MustWait, ProviderError
from compile_wiki.core.files import make_private

FILE = "spend.db"
VERSION = 1
SCHEMA = (
    """CREATE TABLE attempts (
        id INTEGER PRIMARY KEY,
        at REAL NOT NULL,
        day TEXT NOT NULL,        -- The local date.
        project BLOB NOT NULL,
        stage TEXT NOT NULL,
        model TEXT NOT NULL,
        priced INTEGER NOT NULL,
        calls INTEGER NOT NULL,   -- 0 once the provider has turned the request away.
        input_tokens INTEGER NOT NULL,
        output_tokens INTEGER NOT NULL,
        cost REAL NOT NULL,
        outcome TEXT NOT NULL     -- 'reserved' until it is settled.
    )""",
    "CREATE INDEX attempts_by_day ON attempts (day)",
    f"PRAGMA user_version = {VERSION}",
)
TOTALS = "sum(calls), 0, sum(input_tokens), sum(output_tokens), sum(cost)"  # The fields of a Usage.


@dataclass(frozen=True)
class Usage:
    calls: int = 0  # Those that a model worked on. A request that was turned away is not one.
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))


def reserve(
    home: Path, root: Path, stage: str, settings: Settings, worst: Usage, unsettled: Collection[int] = ()
) -> int | None:
    """Book an attempt at its worst case and return its row, or raise MustWait if the day has no room.

    None means that it does not fit yet, but may once the caller's `unsettled` rows are settled.
    """
    if not settings.daily_budget_usd:
        raise _no_room("`daily_budget_usd` is 0, so nothing is sent", "daily_budget_usd")
    today, priced = date.today(), worst.cost > 0
    if priced:
        column, needed, limit = "cost", worst.cost, settings.daily_budget_usd
    else:
        column, needed, limit = "calls", 1, settings.daily_calls
    with _transaction(home) as db:
        rows = db.execute(
            f"SELECT id, {column} FROM attempts WHERE day = ? AND priced = ?", (str(today), priced)
        ).fetchall()
        spent = sum(amount for row, amount in rows if row not in unsettled)
        if spent + needed > limit:
            if not priced:
                raise _no_room(f"Today's budget of {limit} calls is used up", "daily_calls")
            cause = f"${spent:.4f} of today's ${limit:g} budget is spent, and a call may cost ${needed:.4f}"
            raise _no_room(cause, "daily_budget_usd")
        if sum(amount for _, amount in rows) + needed > limit:
            return None
        model = f"{settings.provider}/{settings.model}"
        return db.execute(
            "INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'reserved')",
            (time.time(), str(today), os.fsencode(root), stage, model, priced, *_amounts(worst)),
        ).lastrowid


def settle(home: Path, row: int, used: Usage, outcome: str) -> None:
    with _transaction(home) as db:
        db.execute(
            "UPDATE attempts SET calls = ?, input_tokens = ?, output_tokens = ?, cost = ?, outcome = ?"
            " WHERE id = ?",
            (*_amounts(used), outcome, row),
        )


def spent_today(home: Path) -> Usage:
    """Over all projects. A call that is under way, or never ended, counts at its worst case."""
    today = str(date.today())
    return _totals_by_day(home, "day", today).get(today, Usage())


def spend_by_day(home: Path, root: Path) -> dict[str, Usage]:
    """One project's usage by ISO date, oldest first."""
    return _totals_by_day(home, "project", os.fsencode(root))


def forget_project(home: Path, root: Path) -> None:
    """Erase the project's name. What it spent today still counts against the budget."""
    if (home / FILE).exists():
        with _transaction(home) as db:
            name = os.fsencode(root)
            db.execute("DELETE FROM attempts WHERE project = ? AND day < ?", (name, str(date.today())))
            db.execute("UPDATE attempts SET project = x'' WHERE project = ?", (name,))
            db.commit()
            db.execute("VACUUM")


def _amounts(usage: Usage) -> tuple[int, int, int, float]:
    return usage.calls, usage.input_tokens, usage.output_tokens, usage.cost


def _no_room(cause: str, setting: str) -> MustWait:
    midnight = datetime.combine(date.today() + timedelta(days=1), datetime.min.time())
    fix = f"The work waits until tomorrow. To allow more, run `compile-wiki config set {setting} NUMBER`."
    return MustWait(f"{cause}. {fix}", midnight.timestamp())


def _totals_by_day(home: Path, column: str, value: str | bytes) -> dict[str, Usage]:
    if not (home / FILE).exists():
        return {}
    with _transaction(home) as db:
        query = f"SELECT day, {TOTALS} FROM attempts WHERE {column} = ? GROUP BY day ORDER BY day"
        return {day: Usage(*totals) for day, *totals in db.execute(query, (value,))}


@contextmanager
def _transaction(home: Path) -> Iterator[sqlite3.Connection]:
    path = make_private(home) / FILE
    if not path.exists():
        path.touch(0o600)
    try:
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as db, db:
            db.execute("BEGIN IMMEDIATE")
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise ProviderError(f"{path} was written by a newer compile-wiki. Upgrade to use it.")
            if not version:
                for statement in SCHEMA:
                    db.execute(statement)
            yield db
    except sqlite3.DatabaseError as error:
        raise ProviderError(
            f"The record of spending, {path}, cannot be used ({error}), so nothing is sent. "
            "If it is damaged, delete it: today's budget then starts afresh."
        ) from None
