"""Compile memory files into the wiki, as one change."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from compile_wiki.core.errors import ProviderError
from compile_wiki.core.learning import Candidate, Learning
from compile_wiki.core.project import Project
from compile_wiki.core.templates import Template
from compile_wiki.exchange.notes import MemoryFile, Note, hold
from compile_wiki.exchange.propose import Proposer, arrange
from compile_wiki.extract.extractor import offered_topics
from compile_wiki.index.chroma import Index
from compile_wiki.llm.request import Model
from compile_wiki.pipeline import publish
from compile_wiki.reconcile import batch, policy
from compile_wiki.reconcile.apply import IN_USE, REREAD
from compile_wiki.reconcile.status import reopen, successor, supersede
from compile_wiki.store import Store, open_store


class Import:
    def __init__(
        self,
        project: Project,
        store: Store,
        sources: list[MemoryFile],
        models: tuple[Model | None, Model | None],
        by_agent: bool,
    ) -> None:
        """`models` are the one that writes entries and the one that judges. None means rules."""
        self.project, self.store, self.sources = project, store, sources
        self.model, self.judge = models
        sizes = store.learnings.topics()
        self.topics = sorted(sizes, key=lambda topic: (-sizes[topic][0], topic))
        self.proposer = Proposer(self.model, Template.of(project, "import"), offered_topics(self.topics))
        for source in sources:
            if by_agent:
                source.is_typed = False
                for note in source.notes:
                    note.trust = "assistant"
            self._leave_out_known(source)
        self.unread = [source for source in sources if source.notes]

    def _leave_out_known(self, source: MemoryFile) -> None:
        """A model may have passed over some notes of a file. It is not asked again until the file changes."""
        new, is_unchanged = [], False
        for note in source.notes:
            lines = [note.line] if note.trust == "user" else note.lines
            if seen := self._seen_on(lines):
                source.known += [learning.id for learning in seen]
                labels = {e.session for learning in seen for e in self.store.learnings.evidence(learning.id)}
                is_unchanged |= source.label in labels
            elif self._is_erased(note):
                source.skipped = "it was purged"
            else:
                new.append(note)
        source.known = list(dict.fromkeys(source.known))
        source.notes = [] if is_unchanged else new

    def _seen_on(self, lines: list[str]) -> list[Learning]:
        return [one for line in lines for one in self.store.learnings.seen_on(line) if one.note != REREAD]

    def _is_erased(self, note: Note) -> bool:
        texts = [note.text, *note.lines, *(draft.statement for draft in note.drafts)]
        return any(map(self.store.erased.holds, texts))

    def run(self) -> None:
        publish.check_templates(self.project)
        with self.project.lock("compile"):
            with ThreadPoolExecutor(self.model.parallel_calls if self.model else 1) as pool:
                proposed = list(zip(self.unread, pool.map(self.proposer.propose, self.unread), strict=True))
            candidates = [candidate for _, own in proposed for candidate in own]
            arrange([candidate.learning for candidate in candidates], self.topics)
            with publish.editing(self.project, self.store, "check", then_publish=False):
                pass
            with open_store(self.project.profile(), create=False) as profile:
                elsewhere = [] if self.project.is_profile else profile.learnings.all("active")
            index, prompt = Index(self.project, self.store), Template.of(self.project, "judge")
            judged = batch.compare(candidates, self.store, index, self.judge, prompt, elsewhere)
            with publish.editing(self.project, self.store, "import", then_publish=False):
                self._apply(judged, proposed, {learning.id for learning in elsewhere})
            if self.judge:
                with suppress(ProviderError):  # The next compile does it.
                    publish.summarise(self.project, self.store, self.judge)
            publish.refresh(self.project, self.store)
            index.catch_up(["learning"])

    def _apply(
        self, judged: batch.Judged, proposed: list[tuple[MemoryFile, list[Candidate]]], elsewhere: set[str]
    ) -> None:
        learnings, holds = self.store.learnings, self.store.erased.holds
        purged = {one.evidence.line for one in judged.candidates if holds(one.learning.statement)}
        judged.candidates = [one for one in judged.candidates if one.evidence.line not in purged]
        revision = learnings.revision()
        for source, own in proposed:
            if source.is_log:
                self._follow_keys(judged, source, own)
            else:
                self._defer_to_people(judged, own)
        merged_into = judged.apply(self.store, review_required=self.project.settings.review == "required")
        changed = {learning.id: learning for learning in learnings.changed_since(revision)}
        for source, own in proposed:
            for candidate in own:
                id = merged_into.get(candidate.learning.id, candidate.learning.id)
                if candidate.evidence.line in purged:
                    source.skipped = "it was purged"
                elif not learnings.get(id):
                    source.known += [id for id, _ in judged.verdicts[id] if id in elsewhere][:1]
                else:
                    learnings.add_evidence(id, candidate.evidence)
                    is_new = id in changed and candidate.learning.id not in merged_into
                    (source.imported if is_new else source.known).append(id)
            source.imported = list(dict.fromkeys(source.imported))
            source.known = [id for id in dict.fromkeys(source.known) if id not in source.imported]
            if not own and not source.skipped:
                source.skipped = "it holds only long code"
        publish.summarise_later(self.store, changed.values())

    def _defer_to_people(self, judged: batch.Judged, own: list[Candidate]) -> None:
        """A checkout or a copy makes an old file look new, so its date cannot outweigh what a person did."""
        siblings = {candidate.learning.id for candidate in own}
        for new in (candidate.learning for candidate in own):
            # A file's rules stand side by side, however alike they look.
            verdicts = [
                (id, how) for id, how in judged.verdicts[new.id] if id not in siblings or how == "same"
            ]
            judged.verdicts[new.id] = verdicts
            twins = [(old.id, "same") for old in self.store.learnings.worded(new.statement)]
            for id, relation in [*verdicts, *twins]:
                old = self.store.learnings.get(id)
                if not old or relation == "distinct" or old.note == REREAD:
                    continue
                if old.status in ("retired", "superseded"):
                    new.said_at = new.first_said_at = policy.date_of_import(new, old)
                elif old.status == "active" and (
                    relation == "unsure" or (relation == "supersedes" and not policy.agent_may_change(old))
                ):
                    hold(new, old)

    def _follow_keys(self, judged: batch.Judged, source: MemoryFile, own: list[Candidate]) -> None:
        """A key's new value takes the place of the one that an earlier import brought."""
        learnings, notes = self.store.learnings, {note.line: note for note in source.notes}
        siblings = {candidate.learning.id for candidate in own}
        for candidate in own:
            new, replaced = candidate.learning, notes[candidate.evidence.line].replaces
            earlier = {old.id: old for note in replaced for old in self._seen_on(note.lines)}
            verdicts = [
                (id, how)
                for id, how in judged.verdicts[new.id]
                if id not in earlier and not (id in siblings and how == "unsure")
            ]
            twins = learnings.worded(new.statement)
            rivals = [old for old in earlier.values() if old.status in IN_USE and old not in twins]
            judged.verdicts[new.id] = verdicts + [(old.id, "supersedes") for old in rivals]
            # The reconciler lets no claim of the agent's bring a statement back, but a key can change back.
            for twin in twins:
                later = successor(learnings, twin) if twin.id in earlier else None
                if later and later in rivals and later.status == "active" and policy.agent_may_change(later):
                    reopen(twin)
                    twin.said_at = new.said_at
                    learnings.save(twin)
                    supersede(learnings, later, twin)
