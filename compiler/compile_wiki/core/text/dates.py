"""Read a date however it is spelled, and never guess."""

import re
import time
import warnings
from datetime import UTC, datetime, timedelta
from pathlib import Path

MAX_CHARS = 80
_EPOCH = re.compile(r"(\d{9,10})(?:\.(\d+)|(\d{3}|\d{6}|\d{9}))?")
_ZONES = {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "JST": 9}


def read_date(value: object) -> str:
    """The date as a `timestamp`, in UTC if it names no zone. A ValueError says how to write it."""
    text = str(value).strip()
    try:
        readings = {timestamp(moment) for moment in _readings(text)}
    except (ValueError, OverflowError, Warning):
        readings = set()
    if len(readings) != 1:
        problem = "can be read as more than one date" if readings else "is not a date"
        raise ValueError(f"{text[:MAX_CHARS]!r} {problem}. Write it as 2026-03-01 or 2026-03-01T14:30:00Z")
    return readings.pop()


def _readings(text: str) -> list[datetime]:
    if len(text) > MAX_CHARS:
        return []
    if epoch := _EPOCH.fullmatch(text):
        return [datetime.fromtimestamp(float(f"{epoch[1]}.{epoch[2] or epoch[3] or 0}"), UTC)]
    try:
        return [datetime.fromisoformat(text)]
    except ValueError:
        from dateutil.parser import parse  # Slow to import, and most dates are in ISO form.

    # dateutil reads GMT+2 as POSIX does, two hours behind. People and JavaScript mean ahead.
    text = re.sub(r"\b(?:GMT|UTC)(?=[+-]\d)| \([A-Za-z ]+\)$", "", text)
    zones = {name: hours * 3600 for name, hours in _ZONES.items()}
    orders = (False,) if re.match(r"\d{4}", text) else (False, True)
    with warnings.catch_warnings(action="error"):  # An unknown zone only warns.
        # Two defaults disagree wherever the text leaves out the year, the month or the day.
        return [
            parse(text, default=default, dayfirst=day_first, tzinfos=zones)
            for day_first in orders
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        ]


def timestamp(moment: datetime | None = None) -> str:
    """Every time that we store has this one spelling, so that times sort as text."""
    moment = moment or datetime.now(UTC)
    moment = moment.astimezone(UTC) if moment.tzinfo else moment
    return moment.replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"


def in_order_until(limits: dict[str, str]) -> dict[str, str]:
    """For each date, the latest time up to its limit that keeps the dates in their order."""
    moved: dict[str, str] = {}
    following = datetime.max.replace(tzinfo=UTC)
    for date in sorted(limits, reverse=True):
        following = min(datetime.fromisoformat(limits[date]), following - timedelta(milliseconds=1))
        moved[date] = timestamp(following)
    return moved


def written_at(path: Path) -> str:
    """The time by which everything in the file was written, even if its own date is in the future."""
    stat = path.stat()
    return timestamp(datetime.fromtimestamp(min(stat.st_mtime, stat.st_ctime, time.time()), UTC))


def days_between(earlier: str, later: str) -> float:
    if later <= earlier:
        return 0.0
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds() / 86400
