"""Where threads wait for their turn to call: for a free slot, the rate limit and the budget."""

import threading
import time

from compile_wiki.core.config import Settings
from compile_wiki.core.errors import CompileWikiError, MustWait
from compile_wiki.core.project import Project
from compile_wiki.llm import spending
from compile_wiki.llm.defaults import DEFAULTS
from compile_wiki.llm.outcome import Outcome
from compile_wiki.llm.pace import Pace
from compile_wiki.llm.spending import Usage

LONGEST_WAIT = 75.0  # Seconds. It outlasts a per-minute limit; a longer wait is left to the queue.


def rate_limited(provider: str, seconds: float) -> MustWait:
    retry_at = time.time() + min(seconds, 86_400)
    return MustWait(
        f"The rate or usage limit of {provider} is reached, or it is overloaded. The work stays queued: "
        f"run `compile-wiki run` after {time.strftime('%H:%M', time.localtime(retry_at + 59))}.",
        retry_at,
    )


class Gate:
    def __init__(self, project: Project, settings: Settings) -> None:
        self._project, self._settings = project, settings
        self._pace = Pace(DEFAULTS[settings.provider].first_call_alone)
        self._changed = threading.Condition()
        self._in_flight: dict[int, tuple[int, int]] = {}  # Tokens, by row in the record of spending.
        self._closed_by: CompileWikiError | None = None

    def enter(self, stage: str, worst: Usage) -> int:
        """Wait until the call may go, reserve its worst case, and return its row in the record."""
        tokens = worst.input_tokens, worst.output_tokens
        with self._changed:
            while not self._closed_by:
                if (alone := self._pace.delay([tokens])) > LONGEST_WAIT:
                    raise rate_limited(self._settings.provider, alone)
                delay = self._pace.delay([*self._in_flight.values(), tokens])
                if not delay and len(self._in_flight) < self._settings.parallel_calls:
                    home, root = self._project.home, self._project.root
                    if row := spending.reserve(home, root, stage, self._settings, worst, self._in_flight):
                        self._in_flight[row] = tokens
                        return row
                self._changed.wait(min(delay, LONGEST_WAIT) or None)
            raise self._closed_by

    def leave(self, row: int, used: Usage, outcome: Outcome, pause: float) -> None:
        """Settle the call. `pause` holds every thread back for that many seconds."""
        with self._changed:
            del self._in_flight[row]
            self._changed.notify_all()
            if outcome.status:
                self._pace.observe(outcome.headers)
            self._pace.pause(pause)
            spending.settle(self._project.home, row, used, outcome.kind)

    def sleep(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed_by, seconds)

    def close(self, error: CompileWikiError) -> None:
        """From now on, whoever waits or enters gets the first error that closed the gate."""
        with self._changed:
            self._closed_by = self._closed_by or error
            self._changed.notify_all()
