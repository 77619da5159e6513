"""Which turns of a conversation were rewound. The client leaves no mark of it but the parent links."""

from collections import defaultdict
from itertools import count

from compile_wiki.sources.fields import Record, string

START = 0  # The turn of whatever came before the first prompt that was read.


class Turns:
    """A turn is a prompt and all that follows from it, so parallel tool results never part two turns.

    A turn is rewound when a later prompt goes on from a turn before it.
    """

    def __init__(self, last: str) -> None:
        """`last` is the uuid of the record that an earlier reading ended with."""
        self.last = last
        self.current = START
        self.rewound: set[int] = set()
        self.resumed: set[int] = set()  # Rewound, and then continued after all, as from a second terminal.
        self.looks_back = False  # A link leads to a record that was not read.
        self._numbers = count(START + 1)
        self._turn_of = {last: START} if last else {}
        self._before: dict[int, int] = {}
        self._after: defaultdict[int, list[int]] = defaultdict(list)
        self._has_links = False

    def follow(self, record: Record, is_prompt: bool) -> None:
        uuid, parent = string(record.get("uuid")), string(record.get("parentUuid"))
        if not uuid or uuid in self._turn_of or record.get("isSidechain") is True:
            return
        if parent:
            self._has_links = True
        elif is_prompt and "parentUuid" in record:
            parent = f"start of {string(record.get('sessionId'))}"
        if parent and parent not in self._turn_of:
            self.looks_back = True
            self._turn_of[parent] = self.current
        # Where the chain is cut, as by a compaction, the conversation simply goes on.
        if parent and self._has_links:
            self.current = self._turn_of[parent]
        if is_prompt:
            self._start_turn()
        self._turn_of[uuid], self.last = self.current, uuid

    def end(self) -> str:
        """The last record, unless it went back to an earlier turn: the next reading must then look back."""
        return "" if self._after[self.current] else self.last

    def _start_turn(self) -> None:
        turn = before = self.current
        while turn in self.rewound:
            self.rewound.remove(turn)
            self.resumed.add(turn)
            turn = self._before[turn]
        abandoned = list(self._after[before])
        while abandoned:
            turn = abandoned.pop()
            if turn not in self.rewound:
                self.rewound.add(turn)
                abandoned += self._after[turn]
        self.current = next(self._numbers)
        self._before[self.current] = before
        self._after[before].append(self.current)
