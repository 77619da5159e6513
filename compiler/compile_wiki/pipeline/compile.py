"""The compile: read, extract, reconcile, reflect, publish.

Each step saves its progress, so the next run goes on wherever this one stopped.
"""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from compile_wiki.core.errors import ProviderError
from compile_wiki.core.git.main_branch import MainBranch
from compile_wiki.core.learning import Candidate, Evidence, Learning
from compile_wiki.core.logs import logging_to
from compile_wiki.core.project import Project
from compile_wiki.core.templates import Template
from compile_wiki.delivery import outcomes
from compile_wiki.extract.chunk import Chunk
from compile_wiki.extract.extractor import Extractor
from compile_wiki.index.chroma import Index
from compile_wiki.llm.provider import ProviderModel, open_model
from compile_wiki.llm.request import Model, Request
from compile_wiki.llm.spending import Usage
from compile_wiki.pipeline import publish
from compile_wiki.pipeline.chunks import Chunks, Progress
from compile_wiki.pipeline.intake import Intake
from compile_wiki.pipeline.work import Work
from compile_wiki.reconcile import commits, lessons
from compile_wiki.reconcile.batch import compare
from compile_wiki.reconcile.result import Result
from compile_wiki.reconcile.withdraw import withdraw
from compile_wiki.sources.commits.source import COMMITS
from compile_wiki.store import Store, open_store
from compile_wiki.store.queue import StoredChunk
from compile_wiki.upkeep import staleness

# Of what an earlier version or `offline` stored, so much joins each reflection.
BACKLOG_PER_COMPILE = 60

Models = tuple[Model | None, Model | None]  # For extracting, and for the later stages. None means rules.


def no_progress(stage: str, done: int, total: int) -> None:
    """For callers that show none."""


class Compile:
    def __init__(
        self, project: Project, store: Store, work: Work, models: Models, progress: Progress = no_progress
    ) -> None:
        self.project, self.store, self.work, self.progress = project, store, work, progress
        self.model, self.judge = models
        self.index = Index(project, store)
        self.result = Result(work.count_transcripts())
        self.chunks = Chunks(store, set(work.transcripts), self.model, self.result, progress)

    def run(self) -> Result:
        self.project.refuse_if_excluded()
        publish.check_templates(self.project)
        started = time.time()
        with self.project.lock("compile"):
            first_change = self.store.learnings.last_change() + 1
            try:
                self.learn()
                self.progress("Writing", 0, 1)
                publish.summarise(self.project, self.store, self.judge)
            except ProviderError as error:
                self.result.error = error  # What was learned before it is still published.
            self.publish()
        self.result.steps = self.store.learnings.steps_since(first_change)
        self.result.notices = self.work.notices + self._notices_since(started)
        return self.result

    def learn(self) -> None:
        revision = self.store.learnings.revision()
        self.read()
        self.withdraw()
        for batch in self.chunks.rounds():
            extracted = self.chunks.extract(batch, self.extractor())
            self.progress("Comparing", self.chunks.done, self.chunks.total)
            self.reconcile(extracted)
        staleness.check(self.project, self.store)  # Reflection amends the values that commits changed.
        if COMMITS in self.work.transcripts:  # Old commits often speak of code that is long gone.
            with self.changing():
                commits.archive_outdated(self.store, self.store.learnings.changed_since(revision))
                branch = MainBranch(self.project.root)
                commits.archive_commented(self.store, branch, self.store.learnings.changed_since(revision))
        self.reflect()
        if self.judge and self.store.state.has_new_errors:
            self.explain_errors(self.judge)
        if self.judge and self.chunks.done:
            self.sort_by_subject(self.store.learnings.changed_since(revision), self.judge)

    def read(self) -> None:
        """Queue the new lines of each transcript, in chunks that fit the model."""
        intake, extractor = Intake(self.project, self.store, self.work), self.extractor()
        self.chunks.unpark_for(extractor)
        for done, path in enumerate(intake.in_order()):
            self.progress("Reading", done, len(self.work.transcripts))
            intake.read(path)
        intake.record_unopened()
        if self.work.searched_at and self.work.transcripts:
            self.store.state.searched_at = self.work.searched_at
        self.result.unreadable = intake.unreadable
        self.chunks.split_to_fit(extractor)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """One transaction. The pages that it changes are published, and get their articles, at the end."""
        with publish.editing(self.project, self.store, "compile", then_publish=False):
            revision = self.store.learnings.revision()
            yield
            publish.summarise_later(self.store, self.store.learnings.changed_since(revision))

    def withdraw(self) -> None:
        """Undo what was learned from lines that have since been taken back."""
        if lines := set(self.store.state.taken_back):
            with self.changing():
                withdraw(self.store.learnings, lines)
                self.store.remarks.remove_loose(lines)
                self.store.state.taken_back = []

    def extractor(self) -> Extractor:
        topics = list(self.store.learnings.topics())
        prompt, for_commits = Template.of(self.project, "extract"), Template.of(self.project, "commits")
        return Extractor(self.model, prompt, for_commits, topics)

    def reconcile(self, chunks: list[StoredChunk]) -> None:
        """Compare the chunks' candidates with what is known, and change the store in one transaction."""
        candidates = [
            Candidate(Learning(**saved["learning"]), Evidence(**saved["evidence"]), saved.get("guess", 0))
            for chunk in chunks
            for saved in chunk.candidates or []
        ]
        reread = {line["id"] for chunk in chunks if chunk.body["redo"] for line in chunk.body["lines"]}
        # The judge should see the entries as people have left them. They are read again after its calls.
        with publish.editing(self.project, self.store, "check", then_publish=False):
            pass
        with open_store(self.project.profile(), create=False) as profile:
            known = profile.learnings.all("active")
        prompt = Template.of(self.project, "judge")
        judged = compare(candidates, self.store, self.index, self.judge, prompt, known, reread)
        with publish.editing(self.project, self.store, "compile", then_publish=False):
            revision = self.store.learnings.revision()
            judged.apply(self.store, review_required=self.project.settings.review == "required")
            for chunk in chunks:
                self.store.queue.remove_chunk(chunk)
                for line in chunk.body["lines"]:
                    if line.get("reverts"):
                        commits.supersede_reverted(self.store.learnings, line["id"], line["reverts"])
            changed = self.store.learnings.changed_since(revision)
            publish.summarise_later(self.store, changed)
            self.store.unreflected.add([one.id for one in changed if not one.is_lint_example], due=True)
            if any(chunk.body["failures"] for chunk in chunks):
                lessons.learn(self.store)
                self.store.state.has_new_errors = bool(self.judge)

    def reflect(self) -> None:
        """Read what is new beside what earlier sessions said on the same subjects."""
        unreflected = self.store.unreflected
        if not self.judge:
            if due := unreflected.due():
                outcomes.mark_repeats(self.project, self.store, self.index, due)
            unreflected.postpone()
        elif due := unreflected.due():
            self.progress("Reflecting", 0, 1)
            again = self._reflect_on(due + unreflected.backlog(BACKLOG_PER_COMPILE), self.judge)
            if again:
                self._reflect_on(again, self.judge)
            unreflected.postpone()

    def _reflect_on(self, ids: list[str], model: Model) -> list[str]:
        from compile_wiki.reflect.reflection import Reflection  # Late: it loads pydantic.

        reflection = Reflection(self.project, self.store, model, ids)
        reflection.ask(self.index)
        with self.changing():
            again = reflection.apply(self.result)
            self.store.unreflected.add(again, due=True)
        if isinstance(self.result.error, ProviderError):
            raise self.result.error
        return again

    def explain_errors(self, model: Model) -> None:
        """Make lessons of the errors that came back and have no answer."""
        from compile_wiki.pipeline.explanations import Explaining  # Late: it loads pydantic.

        explaining = Explaining(self.project, self.store, model)
        explaining.ask()
        with self.changing():
            explaining.apply()
            self.store.state.has_new_errors = False

    def sort_by_subject(self, changed: list[Learning], model: Model) -> None:
        """If what changed has made a page large, give the project's own subjects their pages."""
        from compile_wiki.upkeep.sorting import Sorting, grown_pages  # Late: it loads pydantic.

        if self.project.settings.review == "required":
            return  # The name of a new page would reach the agent without review.
        if grown := grown_pages(self.store, {learning.topic for learning in changed}):
            sorting = Sorting(self.project, self.store, model, grown)
            sorting.ask()
            with self.changing():
                sorting.apply()
                publish.summarise_later(self.store, changed)  # The pages that entries may have left.

    def publish(self) -> None:
        """Bring the scores, the pages, the hooks' files and the search index up to date."""
        outcomes.tally(self.project, self.store)
        staleness.check(self.project, self.store)
        self.chunks.settle(self.work.jobs)
        publish.refresh(self.project, self.store)
        if self.judge and self.chunks.done and not self.result.error:  # No new session means no call.
            publish.hide_team_duplicates(self.project, self.store, self.judge)
        publish.share_if_chosen(self.project, self.store)
        if self.work.transcripts:
            self.index.catch_up(["learning", "error", "remark"])

    def _notices_since(self, started: float) -> list[str]:
        notices = [text for at, text in self.store.state.notices if at >= started]
        notices += [text for name, text in self.store.state.problems.items() if name != "compile"]
        if self.index.limitation and self.result.steps:
            notices.append(self.index.limitation)
        return notices


def compile_project(project: Project, work: Work, progress: Progress = no_progress) -> Result:
    """Compile with the providers in the project's settings."""
    models = open_models(project)
    try:
        with open_store(project) as store, logging_to(project.home):
            result = Compile(project, store, work, models, progress).run()
    finally:
        usage = stop_models(*models)
    result.usage += usage
    return result


def requests_for(project: Project, store: Store, work: Work, model: Model | None) -> list[Request[Any]]:
    """What a compile would send for extraction. Nothing is saved."""
    with closing(store.copy()) as scratch:
        trial = Compile(project, scratch, replace(work, notices=[]), (model, None))
        trial.read()
        extractor = trial.extractor()
        return [extractor.request(Chunk.from_json(chunk.body)) for chunk in trial.chunks.unextracted()]


def open_models(project: Project) -> tuple[ProviderModel | None, ProviderModel | None]:
    """One object if both stages use one model, so that they share its rate limit."""
    model, judging = open_model(project, project.settings), project.settings.for_judging()
    if judging == project.settings:
        return model, model
    return model, open_model(project, judging)


def stop_models(*models: ProviderModel | None) -> Usage:
    """Return what they used. After Ctrl-C, no thread should go on waiting for a rate limit."""
    usage = Usage()
    for model in set(models):
        if model:
            model.stop()
            usage += model.usage
    return usage
