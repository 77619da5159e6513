"""Once a page has grown large, a model sorts entries into pages about the project's own subjects."""

import logging
from collections import defaultdict

from compile_wiki.core.errors import BadReply
from compile_wiki.core.learning import GENERAL, Learning, topic_name
from compile_wiki.core.project import Project
from compile_wiki.core.templates import Template
from compile_wiki.core.text.lines import clip
from compile_wiki.extract.extractor import BROAD_TOPICS, MAX_TOPICS
from compile_wiki.llm.request import Model, Request, batches, estimate_tokens, room_for_text
from compile_wiki.store import Store
from compile_wiki.upkeep.by_rules import topic_key
from compile_wiki.upkeep.checker import Checker
from compile_wiki.upkeep.operations import Operations
from compile_wiki.upkeep.reply import Move, Subjects, Tidying

log = logging.getLogger(__name__)

LARGE = 40
NEW_SHARE = 1 / 3  # A page is sorted again once it has grown by half.
FEWEST_ENTRIES = 5  # For a new subject.
MOST_SHOWN = 300


def grown_pages(store: Store, topics: set[str]) -> list[str]:
    """Those of the topics that are large, and have many entries that were never sorted."""
    already, grown = set(store.state.sorted_by_subject), []
    for topic, size in _sizes(store).items():
        if topic in topics and size >= LARGE:
            ids = {entry.id for entry in store.learnings.active_in([topic]) if not entry.is_lint_example}
            if len(ids) >= LARGE and len(ids - already) >= len(ids) * NEW_SHARE:
                grown.append(topic)
    return grown


class Sorting:
    """One call. `ask` holds no lock, and `apply` runs in the caller's transaction."""

    def __init__(self, project: Project, store: Store, model: Model, grown: list[str]) -> None:
        self.store, self.model, self.grown = store, model, grown
        self.system = Template.of(project, "subjects").render(fewest_entries=FEWEST_ENTRIES)
        self.considered: list[Learning] = []
        self.movable: list[Learning] = []  # Of those considered.
        self.shown: list[Learning] = []  # The first of the movable ones, as many as fit.
        self.moves: list[Move] = []

    def ask(self) -> None:
        sizes = _sizes(self.store)
        head = "Pages: " + ", ".join(f"{topic} ({sizes[topic]})" for topic in list(sizes)[:MAX_TOPICS])
        head += "\nToo large: " + ", ".join(self.grown)
        # A page that is about one subject already keeps its entries, until it is too large itself.
        mixed = [name for name in sizes if name in (*BROAD_TOPICS, GENERAL) or sizes[name] < FEWEST_ENTRIES]
        self.considered = self.store.learnings.active_in([*self.grown, *mixed])
        already, operations = set(self.store.state.sorted_by_subject), Operations(self.store)
        self.movable = [entry for entry in self.considered if _may_move(operations, entry)]
        self.movable.sort(key=lambda entry: (entry.topic not in self.grown, entry.id in already, entry.topic))
        if len(self.movable) < FEWEST_ENTRIES or self.movable[0].topic not in self.grown:
            return
        room = room_for_text(self.model.request_tokens, self.system + head, Subjects)

        def fits(some: list[Learning]) -> bool:
            return estimate_tokens("\n".join(map(_line, some))) <= room

        self.shown = batches(self.movable[:MOST_SHOWN], fits)[0]
        text = "\n".join([head, *map(_line, self.shown)])
        try:
            self.moves = self.model.ask(Request("subjects", self.system, text, Subjects)).moves
        except BadReply as error:
            log.info("subjects: %s", error)

    def apply(self) -> None:
        checker = Checker(Operations(self.store), self.model.name, review_required=False)
        for reason in checker.apply(self._operations(), self.shown):
            log.info("subjects: refused, as %s", reason)
        # What did not fit the call is still new to the next compile that adds to its page.
        left_out = {entry.id for entry in self.movable[len(self.shown) :]}
        considered = {entry.id for entry in self.considered} - left_out
        self.store.state.sorted_by_subject = sorted(considered.union(self.store.state.sorted_by_subject))

    def _operations(self) -> list[Tidying]:
        """One move for each subject, under the name that it already has. A slip in one id costs only that."""
        sizes = _sizes(self.store)
        names = {topic_key(topic): topic for topic in reversed(sizes)}  # Of two spellings the larger wins.
        unplaced = {entry.id: entry for entry in self.shown}
        arriving = defaultdict(list)
        for move in self.moves:
            topic = topic_name(move.topic)
            topic = names.setdefault(topic_key(topic), topic)
            for id in move.ids:
                if (entry := unplaced.pop(id, None)) and entry.topic != topic:
                    arriving[topic].append(id)
        return [
            Tidying(type="move", ids=ids, topic=topic)
            for topic, ids in arriving.items()
            if topic != GENERAL and sizes.get(topic, 0) + len(ids) >= FEWEST_ENTRIES
        ]


def _sizes(store: Store) -> dict[str, int]:
    """How many entries each topic has, the largest first."""
    return {topic: size for topic, (size, _) in store.learnings.topics().items()}


def _may_move(operations: Operations, entry: Learning) -> bool:
    """A person who undid a move has placed the entry too."""
    if entry.is_lint_example or operations.is_off_limits(entry):
        return False
    steps = operations.store.learnings.history(entry.id)
    return not any(step.undone and step.before and step.before.topic != step.after.topic for step in steps)


def _line(entry: Learning) -> str:
    return f"{entry.id} [{entry.topic}] {clip(entry.statement, 200)}"
