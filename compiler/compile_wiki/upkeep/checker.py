"""Check each operation that a model asks for, and apply those that pass."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from compile_wiki.core.learning import Learning, Remark, make_id, topic_name
from compile_wiki.core.text.lines import one_line
from compile_wiki.extract.standing import LIMITED
from compile_wiki.reconcile import policy
from compile_wiki.reconcile.status import IN_USE, NEEDS_REVIEW, reopen
from compile_wiki.upkeep.operations import Operations
from compile_wiki.upkeep.reply import Operation
from compile_wiki.upkeep.rewording import (
    Refused,
    check_kept,
    check_literals_kept,
    check_little_added,
    check_no_opposites,
    check_not_invented,
    check_only_one_change,
    reworded,
)
from compile_wiki.upkeep.words import all_words, keeps_negations
from compile_wiki.wiki.page import section_of

MOST_REMOVED_SHARE, ALWAYS_REMOVABLE = 0.5, 2
MIN_SESSIONS = 2
CHANGED_MEANWHILE = "changed meanwhile"


@dataclass
class Checker:
    operations: Operations
    model: str
    review_required: bool
    # What changed while the model was out, and the rules that were made.
    to_revisit: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.store = self.operations.store

    def apply(self, asked: Sequence[Operation], shown: Sequence[Learning | Remark]) -> list[str]:
        """Return the reason for each operation that was refused. Such an operation changes nothing."""
        by_id = {note.id: note for note in shown}
        removed = sum(map(_removed_by, asked))
        if removed > max(ALWAYS_REMOVABLE, len(shown) * MOST_REMOVED_SHARE):
            return [f"it would remove {removed} of {len(shown)} entries"]
        reasons = []
        for operation in asked:
            try:
                if unknown := [id for id in operation.ids if id not in by_id]:
                    raise Refused(f"it names {one_line(unknown[0])[:20]!r}, which it was not shown")
                if len(operation.ids) != len(set(operation.ids)):
                    raise Refused("it names an entry twice")
                self._apply(operation, [by_id[id] for id in operation.ids])
            except Refused as reason:
                reasons.append(str(reason))
        return reasons

    def _apply(self, operation: Operation, named: list[Learning | Remark]) -> None:
        entries = [self._current(note) for note in named if isinstance(note, Learning)]
        remarks = [note for note in named if isinstance(note, Remark)]
        loose = [remark for remark in remarks if self._is_loose(remark)]
        if len(loose) < len(remarks):
            # Another call saw the same remarks and was first. The rest may belong to the rule that it made.
            self.to_revisit += [remark.id for remark in loose]
        elif operation.type == "generalise":
            self._generalise(entries, remarks, operation)
        elif operation.type == "confirm":
            self._confirm(entries, remarks)
        elif remarks or not entries:
            raise Refused(f"only entries can be given to {operation.type}")
        elif operation.type == "amend":
            self._amend(entries, operation)
        elif operation.type == "expire":
            self._expire(entries, operation.why)
        elif operation.type == "move":
            self._move(entries, operation.topic)
        elif len(entries) < 2:
            raise Refused(f"it would {operation.type} fewer than two entries")
        elif operation.type == "merge":
            self._merge(entries, operation)
        else:
            self._summarise(entries, operation)

    def _current(self, shown: Learning) -> Learning:
        now = self.store.learnings.get(shown.id)
        if not now or _as_shown(now) != _as_shown(shown):
            self.to_revisit.append(shown.id)
            raise Refused(f"{shown.id} {CHANGED_MEANWHILE}")
        return now

    def _is_loose(self, shown: Remark) -> bool:
        now = self.store.remarks.get(shown.id)
        return now is not None and not now.learning

    def _require_changeable(self, entries: list[Learning]) -> None:
        for entry in entries:
            if entry.status != "active":
                raise Refused(f"{entry.id} is not active")
            if self.operations.is_off_limits(entry):
                raise Refused(f"it would change {entry.id}, which a person pinned, wrote or placed")

    def _require_removable(self, entries: list[Learning]) -> None:
        self._require_changeable(entries)
        for entry in entries:
            if not policy.model_may_remove(entry):
                raise Refused(f"it would remove or reword {entry.id}, which a person accepted")

    def _confirm(self, entries: list[Learning], remarks: list[Remark]) -> None:
        if len(entries) != 1 or not remarks or entries[0].status not in (*IN_USE, "retired"):
            raise Refused("it must confirm one entry, with remarks")
        check_no_opposites([*entries, *(remark.as_learning() for remark in remarks)])
        entry = entries[0]
        self.operations.confirm(entry, remarks)
        was_in_doubt = entry.status == "proposed" and entry.note == LIMITED and not entry.replaces
        if was_in_doubt and entry.sessions >= MIN_SESSIONS and not self.review_required:
            reopen(entry)  # It came back in another session, so it was not for one task.
            self.store.learnings.save(entry)

    def _generalise(self, entries: list[Learning], remarks: list[Remark], operation: Operation) -> None:
        self._require_removable(entries)
        if any(entry.trust != "user" for entry in entries):
            raise Refused("it would make a rule of what the user did not say")
        quotes = [seen for entry in entries for seen in self.store.learnings.evidence(entry.id)]
        quotes += [remark.evidence for remark in remarks]
        if len({seen.session for seen in quotes if seen.role == "user"}) < MIN_SESSIONS:
            raise Refused("it would make a rule of what was said in only one session")
        sources = [*entries, *(remark.as_learning() for remark in remarks)]
        rule = reworded(sources[0], operation)
        check_no_opposites([*sources, rule])
        check_not_invented(rule, [*map(all_words, sources), *(seen.quote for seen in quotes)])
        for entry in entries:
            check_literals_kept(entry, rule)
        if any(known.id not in operation.ids for known in self.store.learnings.worded(rule.statement)):
            raise Refused("that rule is known, or was rejected")
        if entries:
            self.operations.merge(entries[0], entries[1:], rule)
        else:
            rule.id, rule.model = make_id("rule", *operation.ids, rule.statement), self.model
            rule.topic = topic_name(operation.topic)
            if self.review_required:
                rule.status, rule.note = "proposed", NEEDS_REVIEW
            self.store.learnings.save(rule)
        self.operations.confirm(self.store.learnings.require(rule.id), remarks)
        self.to_revisit.append(rule.id)

    def _merge(self, entries: list[Learning], operation: Operation) -> None:
        kept, *others = sorted(entries, key=policy.rank, reverse=True)
        self._require_removable(others)
        check_no_opposites(entries)
        merged = kept
        if operation.statement.strip():
            self._require_removable([kept])
            merged = reworded(kept, operation)
            # Words from a less trusted entry must not gain the trust of the one that stays.
            trusted = [all_words(entry) for entry in entries if entry.trust == kept.trust]
            check_not_invented(merged, trusted)
            check_little_added(merged, trusted)
            check_kept(kept, merged)
        elif kept.status != "active":
            raise Refused(f"{kept.id} is not active")
        for other in others:
            check_kept(other, merged)
        sources = others if merged is kept else entries
        if not keeps_negations([source.text() for source in sources], merged.text()):
            raise Refused("it would drop or add a negation")
        self.operations.merge(kept, others, merged)

    def _amend(self, entries: list[Learning], operation: Operation) -> None:
        if self.review_required:
            raise Refused("the amended words would reach the agent without review")
        old, *later = entries
        cause = later[0] if later else None
        change = all_words(cause) if cause else self.store.state.changed_in_code.get(old.id, "")
        if not change or len(later) > 1:
            raise Refused("it must name an entry, and the one later entry that changes it")
        was_replaced_by_cause = cause and old.superseded_by == cause.id and old.origin != "wording"
        if not was_replaced_by_cause:
            self._require_removable([old])
        elif not policy.may_reword(old):
            raise Refused(f"it would reword {old.id}, which a person wrote")
        if cause and not policy.may_amend(old, cause):
            raise Refused(f"{cause.id} does not win over {old.id}")
        if not cause and old.is_rule:
            raise Refused(f"the code cannot overrule {old.id}, which is the user's rule")
        amended = reworded(old, operation)
        check_not_invented(amended, [all_words(old), change])
        check_little_added(amended, [all_words(old), change])
        check_only_one_change(old, amended, change)
        if cause and cause.trust == old.trust:
            self._require_removable([cause])
            check_kept(cause, amended)
            self.operations.amend(old, amended, [cause])
        else:
            self.operations.amend(old, amended, [])

    def _expire(self, entries: list[Learning], why: str) -> None:
        self._require_removable([entry for entry in entries if entry.status != "proposed"])
        for entry in entries:
            if not policy.may_expire(entry):
                raise Refused(f"it would expire {entry.id}, which only a person may remove")
        for entry in entries:
            self.operations.archive(entry, f"it expired: {one_line(why)[:200]}".removesuffix(": "))

    def _move(self, entries: list[Learning], name: str) -> None:
        self._require_changeable(entries)
        topic = topic_name(name)
        if not any(map(str.isalnum, name)) or topic.count("-") > 2:
            raise Refused("it moves entries to a topic that is not a name of one to three words")
        if self.review_required and topic not in self.store.learnings.topics():
            raise Refused("the name of a new topic would reach the agent without review")
        for entry in entries:
            self.operations.move(entry, topic)

    def _summarise(self, sources: list[Learning], operation: Operation) -> None:
        self._require_changeable(sources)
        summary = reworded(sources[0], operation)
        for source in sources:
            if not policy.may_be_summarised(source, self.store.today()):
                raise Refused(f"it would reword {source.id}, which is recent, valued or accepted")
            if section_of(source.kind) != section_of(summary.kind):
                raise Refused(f"{source.id} would lose its kind")
            check_kept(source, summary)
        texts = [all_words(source) for source in sources]
        check_not_invented(summary, texts)
        check_little_added(summary, texts)
        if not keeps_negations(texts, all_words(summary)):
            raise Refused("a summary would drop or add a negation")
        self.operations.summarise(sources, summary.statement, summary.why, summary.fix, self.model)


def _as_shown(entry: Learning) -> tuple[str, str, str]:
    return entry.status, all_words(entry), entry.topic


def _removed_by(operation: Operation) -> int:
    if operation.type == "expire":
        return len(operation.ids)
    return len(operation.ids[1:]) if operation.type in ("merge", "summarise") else 0
