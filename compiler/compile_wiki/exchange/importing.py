"""Compile memory files into the wiki, as one change."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from compile_wiki.core.errors import ProviderError
from compile_wiki.core.learning import Candidate, Learning
from compile_wiki.core.project import Project
from compile_wiki.core.templates import Template
from compile_wiki.exchange.notes import MemoryFile, Note
from compile_wiki.exchange.propose import Proposer, arrange
from compile_wiki.extract.extractor import offered_topics
from compile_wiki.index.chroma import Index
from compile_wiki.llm.request import Model
from compile_wiki.pipeline import publish
from compile_wiki.reconcile import batch, policy
from compile_wiki.reconcile.status import IN_USE, WITHDRAWN, hold, reopen, successor, supersede
from compile_wiki.store import Store, open_store


class Import:
    def __init__(
        self,
        project: Project,
        store: Store,
        files: list[MemoryFile],
        models: tuple[Model | None, Model | None],
        by_agent: bool,
    ) -> None:
        """`models` are the one that writes entries and the one that judges. None means rules."""
        self.project, self.store, self.files = project, store, files
        self.model, self.judge = models
        self.topics = list(store.learnings.topics())
        self.proposer = Proposer(self.model, Template.of(project, "import"), offered_topics(self.topics))
        for file in files:
            if by_agent:
                file.is_typed = False
                for note in file.notes:
                    note.trust = "assistant"
            self._leave_out_known(file)
        self.unread = [file for file in files if file.notes]

    def _leave_out_known(self, file: MemoryFile) -> None:
        """Drop the notes that are known or purged. In an unchanged file, also those that a model skipped."""
        new, is_unchanged = [], False
        for note in file.notes:
            # The user's own import of a note counts as new, though the agent has imported it before.
            lines = [note.line] if note.trust == "user" else note.lines
            if seen := self._seen_on(lines):
                file.known += [learning.id for learning in seen]
                labels = {e.session for learning in seen for e in self.store.learnings.evidence(learning.id)}
                is_unchanged |= file.label in labels
            elif self._is_erased(note):
                file.skipped = "it was purged"
            else:
                new.append(note)
        file.known = list(dict.fromkeys(file.known))
        file.notes = [] if is_unchanged else new

    def _seen_on(self, lines: list[str]) -> list[Learning]:
        return [one for line in lines for one in self.store.learnings.seen_on(line) if one.note != WITHDRAWN]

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
                pass  # Takes in edits to the pages, so that they are compared too.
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
        for file, own in proposed:
            if file.is_log:
                self._follow_keys(judged, file, own)
            else:
                self._defer_to_people(judged, own)
        merged_into = judged.apply(self.store, review_required=self.project.settings.review == "required")
        changed = {learning.id: learning for learning in learnings.changed_since(revision)}
        for file, own in proposed:
            for candidate in own:
                id = merged_into.get(candidate.learning.id, candidate.learning.id)
                if candidate.evidence.line in purged:
                    file.skipped = "it was purged"
                elif not learnings.get(id):  # It was left out, perhaps since the profile has it.
                    file.known += [other for other, _ in judged.verdicts[id] if other in elsewhere][:1]
                else:
                    learnings.add_evidence(id, candidate.evidence)
                    if id in changed and candidate.learning.id not in merged_into:
                        file.imported.append(id)
                    else:
                        file.known.append(id)
            file.imported = list(dict.fromkeys(file.imported))
            file.known = [id for id in dict.fromkeys(file.known) if id not in file.imported]
            if not own and not file.skipped:
                file.skipped = "it holds only long code"
        publish.summarise_later(self.store, changed.values())

    def _defer_to_people(self, judged: batch.Judged, own: list[Candidate]) -> None:
        """Keep a file from undoing a person's decision: a checkout or a copy makes an old file look new."""
        siblings = {candidate.learning.id for candidate in own}
        for new in (candidate.learning for candidate in own):
            # A file's rules stand side by side, however alike they look.
            found = judged.verdicts[new.id]
            verdicts = [(id, how) for id, how in found if id not in siblings or how == "same"]
            judged.verdicts[new.id] = verdicts
            duplicates = [(old.id, "same") for old in self.store.learnings.worded(new.statement)]
            for id, relation in [*verdicts, *duplicates]:
                old = self.store.learnings.get(id)
                if not old or relation == "distinct" or old.note == WITHDRAWN:
                    continue
                overrules_person = relation == "supersedes" and not policy.agent_may_change(old)
                if old.status in ("retired", "superseded"):
                    new.said_at = new.first_said_at = policy.date_of_import(new, old)
                elif old.status == "active" and (relation == "unsure" or overrules_person):
                    hold(new, old)

    def _follow_keys(self, judged: batch.Judged, file: MemoryFile, own: list[Candidate]) -> None:
        """When a key in a log has a new value, supersede the value that an earlier import stored."""
        learnings, notes = self.store.learnings, {note.line: note for note in file.notes}
        siblings = {candidate.learning.id for candidate in own}
        for candidate in own:
            new, replaced = candidate.learning, notes[candidate.evidence.line].replaces
            earlier = {old.id: old for note in replaced for old in self._seen_on(note.lines)}
            verdicts = [
                (id, how)
                for id, how in judged.verdicts[new.id]
                if id not in earlier and not (id in siblings and how == "unsure")
            ]
            duplicates = learnings.worded(new.statement)
            conflicting = [old for old in earlier.values() if old.status in IN_USE and old not in duplicates]
            judged.verdicts[new.id] = verdicts + [(old.id, "supersedes") for old in conflicting]
            for duplicate in duplicates:
                if duplicate.id in earlier:
                    self._return_to(duplicate, conflicting, new.said_at)

    def _return_to(self, old_value: Learning, conflicting: list[Learning], at: str) -> None:
        """A key can return to an old value. Reconciling would not let the agent's claim revive that."""
        learnings = self.store.learnings
        later = successor(learnings, old_value)
        if later and later in conflicting and later.status == "active" and policy.agent_may_change(later):
            reopen(old_value)
            old_value.said_at = at
            learnings.save(old_value)
            supersede(learnings, later, old_value)
