"""The compile: read, extract, reconcile, summarise, publish.

Each step saves its progress, so the next run goes on wherever this one stopped.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import asdict
from typing import Any

from compile_wiki.core.errors import BadReply, CompileWikiError, MustWait, ProviderError, TooLarge
from compile_wiki.core.learning import Candidate, Evidence, Learning
from compile_wiki.core.logs import logging_to
from compile_wiki.core.project import Project
from compile_wiki.core.templates import Template
from compile_wiki.delivery import outcomes
from compile_wiki.extract import handoff
from compile_wiki.extract.chunk import Chunk
from compile_wiki.extract.extractor import Extracted, Extractor
from compile_wiki.index.chroma import Index
from compile_wiki.llm.provider import ProviderModel, open_model
from compile_wiki.llm.request import Model, Request
from compile_wiki.pipeline import publish
from compile_wiki.pipeline.intake import Intake
from compile_wiki.pipeline.work import Work
from compile_wiki.reconcile import batch
from compile_wiki.reconcile.result import Result
from compile_wiki.store import Store, open_store
from compile_wiki.store.queue import MAX_TRIES, StoredChunk
from compile_wiki.team import duplicates
from compile_wiki.upkeep import staleness

# A backfill is reconciled in rounds, so that a budget that runs out midway has still bought learnings.
CALLS_PER_ROUND = 8
OFFLINE_ROUND = 200
SMALLEST_SPLIT_TOKENS = 400  # If less than this is too large, size is not the trouble.

Progress = Callable[[str, int, int], None]


def compile_project(project: Project, work: Work, progress: Progress | None = None) -> Result:
    """Compile with the providers in the project's settings."""
    models = open_models(project)
    used = set(filter(None, models))
    try:
        with open_store(project) as store, logging_to(project.home):
            result = Compile(project, store, work, models, progress).run()
    finally:
        for model in used:
            model.stop()  # After Ctrl-C, no thread should go on waiting for a rate limit.
    result.usage = sum((model.usage for model in used), result.usage)
    return result


class Compile:
    def __init__(
        self,
        project: Project,
        store: Store,
        work: Work,
        models: tuple[Model | None, Model | None],
        progress: Progress | None = None,
    ) -> None:
        """`models` are the one that extracts and the one for the later stages. None means rules."""
        self.project, self.store, self.work = project, store, work
        self.progress = progress or (lambda stage, done, total: None)
        self.model, self.judge = models
        self.index = Index(project, store)
        self.result = Result(len(work.transcripts))
        self.transcripts = set(work.transcripts)  # Those whose chunks this run compiles.
        self.done = self.total = 0

    def run(self) -> Result:
        self.project.refuse_if_excluded()
        publish.check_templates(self.project)
        started = time.time()
        with self.project.lock("compile"):
            first_change = self.store.learnings.last_change() + 1
            try:
                self.learn()
                publish.summarise(self.project, self.store, self.judge)
            except ProviderError as error:
                self.result.error = error
            outcomes.tally(self.project, self.store)
            staleness.check(self.project, self.store)
            self.settle_jobs()
            self.record_problems()
            publish.refresh(self.project, self.store)
            self.hide_team_twins()
            self.share()
            if self.result.transcripts:
                self.index.catch_up(["learning", "error"])
        self.result.steps = self.store.learnings.steps_since(first_change)
        self.result.notices = [text for at, text in self.store.state.notices if at >= started]
        self.result.notices += [text for name, text in self.store.state.problems.items() if name != "compile"]
        if self.index.limitation and self.result.steps:
            self.result.notices.append(self.index.limitation)
        return self.result

    def learn(self) -> None:
        self.read()
        parked = self.store.queue.just_parked()
        self.compile_chunks(self.store.queue.chunk_numbers(self.transcripts))
        # The replies are sound again, so the fault may have been the provider's and not those chunks'.
        if parked and self.done and not self.result.error:
            self.compile_chunks(parked)

    def compile_chunks(self, numbers: list[int]) -> None:
        for chunks in self.rounds(numbers):
            self.extract(chunks)
            self.reconcile(chunks)

    def read(self) -> None:
        intake, extractor = Intake(self.project, self.store, self.work), self.extractor()
        reader = [self.model.name if self.model else "offline", extractor.prompt.version]
        if reader != self.store.state.extractor:
            self.transcripts |= self.store.queue.unpark()
            self.store.state.extractor = reader
        for done, path in enumerate(intake.in_order()):
            self.progress("Reading", done, len(self.work.transcripts))
            intake.read(path)
        intake.record_unopened()
        self.result.unreadable = intake.unreadable
        for number in self.store.queue.chunk_numbers(self.transcripts):
            stored = self.store.queue.chunk(number)
            if stored.candidates is None and len(pieces := extractor.fit(Chunk.from_json(stored.body))) > 1:
                self.replace(stored, pieces)

    def extractor(self) -> Extractor:
        sizes = self.store.learnings.topics()
        topics = sorted(sizes, key=lambda topic: (-sizes[topic][0], topic))
        return Extractor(self.model, Template.of(self.project, "extract"), topics)

    def rounds(self, numbers: list[int]) -> Iterator[list[StoredChunk]]:
        size = self.model.parallel_calls * CALLS_PER_ROUND if self.model else OFFLINE_ROUND
        self.done, self.total = 0, len(numbers)
        for start in range(0, len(numbers), size):
            yield [self.store.queue.chunk(number) for number in numbers[start : start + size]]
            if isinstance(self.result.error, ProviderError):
                raise self.result.error

    def extract(self, chunks: list[StoredChunk]) -> None:
        """Give each chunk its candidates. The pieces of one that proves too large join the list."""
        extractor, waiting = self.extractor(), [chunk for chunk in chunks if chunk.candidates is None]
        self.done += len(chunks) - len(waiting)
        pool = ThreadPoolExecutor(self.model.parallel_calls if self.model else 1)
        try:
            while waiting:
                calls = {pool.submit(extractor.extract, Chunk.from_json(c.body)): c for c in waiting}
                waiting = []
                for call in as_completed(calls):
                    self.progress("Extracting", self.done, self.total)
                    try:
                        self.keep(calls[call], call.result())
                    except ProviderError as error:
                        self.result.error = error
                    except BadReply as error:
                        waiting += self.split_or_count(calls[call], error)
                chunks += waiting
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def keep(self, stored: StoredChunk, extracted: Extracted) -> None:
        with self.store.db.transaction():
            self.store.queue.save_candidates(stored, [asdict(one) for one in extracted.candidates])
            if extracted.handoff:
                handoff.take_summary(
                    self.store.handoffs, Chunk.from_json(stored.body).lines, extracted.handoff
                )
        self.result.extracted += len(extracted.candidates) + extracted.dropped.total()
        self.result.dropped += extracted.dropped
        self.done += 1

    def split_or_count(self, stored: StoredChunk, error: BadReply) -> list[StoredChunk]:
        chunk = Chunk.from_json(stored.body)
        may_split = isinstance(error, TooLarge) and chunk.tokens() > SMALLEST_SPLIT_TOKENS
        if may_split and len(pieces := chunk.split(chunk.tokens() * 2 // 3)) > 1:
            self.total += len(pieces) - 1
            return self.replace(stored, pieces)
        self.store.queue.count_try(stored)
        self.result.error = self.result.error or error
        return []

    def replace(self, stored: StoredChunk, pieces: list[Chunk]) -> list[StoredChunk]:
        with self.store.db.transaction():
            self.store.queue.remove_chunk(stored)
            return [self.store.queue.add_chunk(stored.transcript, piece.to_json()) for piece in pieces]

    def reconcile(self, chunks: list[StoredChunk]) -> None:
        chunks = [chunk for chunk in chunks if chunk.candidates is not None]
        candidates = [
            Candidate(Learning(**candidate["learning"]), Evidence(**candidate["evidence"]))
            for chunk in chunks
            for candidate in chunk.candidates or []
        ]
        reread = {line["id"] for chunk in chunks if chunk.body["redo"] for line in chunk.body["lines"]}
        # The judge should see the entries as people have left them. They are read again after its calls.
        with publish.editing(self.project, self.store, "check", then_publish=False):
            pass
        with open_store(self.project.profile(), create=False) as profile:
            known = profile.learnings.all("active")
        prompt = Template.of(self.project, "judge")
        judged = batch.compare(candidates, self.store, self.index, self.judge, prompt, known, reread)
        with publish.editing(self.project, self.store, "compile", then_publish=False):
            revision = self.store.learnings.revision()
            judged.apply(self.store, review_required=self.project.settings.review == "required")
            for chunk in chunks:
                self.store.queue.remove_chunk(chunk)
            publish.summarise_later(self.store, self.store.learnings.changed_since(revision))

    def hide_team_twins(self) -> None:
        """If the judge is out of reach, they arrive twice until a later compile."""
        if not self.judge or not self.done or self.result.error:  # No new session means no call.
            return
        with suppress(ProviderError):
            if duplicates.judge_new(self.project, self.store, self.judge):
                publish.refresh(self.project, self.store)

    def share(self) -> None:
        """A folder that cannot be written is worth a message, but the compile has still succeeded."""
        self.store.set_problem("share", None)
        if self.project.settings.share:
            try:
                publish.share(self.project, self.store, [])
            except (CompileWikiError, OSError) as error:
                self.store.set_problem("share", f"Nothing was shared. {error}")
                publish.refresh(self.project, self.store)

    def settle_jobs(self) -> None:
        error = self.result.error
        for job in self.work.jobs:
            if not error:
                self.store.queue.finish_job(job)
            elif isinstance(error, MustWait):
                self.store.queue.postpone(job, error.retry_at)

    def record_problems(self) -> None:
        error = self.result.error
        if error or not self.store.queue.chunk_numbers(self.store.queue.unfinished()):
            self.store.set_problem("compile", f"Work is waiting. {error}" if error else None)
        parked = self.store.queue.count_parked()
        message = (
            f"{parked} pieces of transcript got no usable reply in {MAX_TRIES} runs. They are kept, and are "
            "tried again when the model or the prompt changes: `compile-wiki run --model NAME`."
        )
        self.store.set_problem("parked", message if parked else None)


def requests_for(project: Project, store: Store, work: Work, model: Model | None) -> list[Request[Any]]:
    """What a compile would send for extraction. Nothing is saved."""
    with closing(store.copy()) as scratch:
        trial = Compile(project, scratch, work, (model, None))
        trial.read()
        extractor = trial.extractor()
        chunks = [scratch.queue.chunk(number) for number in scratch.queue.chunk_numbers(trial.transcripts)]
    return [extractor.request(Chunk.from_json(chunk.body)) for chunk in chunks if chunk.candidates is None]


def open_models(project: Project) -> tuple[ProviderModel | None, ProviderModel | None]:
    """One object if both stages use one model, so that they share its rate limit."""
    model, judging = open_model(project, project.settings), project.settings.for_judging()
    return model, model if judging == project.settings else open_model(project, judging)
