"""Work through the queue of chunks: in rounds, splitting those that are too large and parking bad ones."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict

from compile_wiki.core.errors import BadReply, MustWait, ProviderError, ReplyTooLong, TooLarge
from compile_wiki.extract import handoff
from compile_wiki.extract.chunk import Chunk
from compile_wiki.extract.extractor import Extracted, Extractor
from compile_wiki.llm.request import Model
from compile_wiki.reconcile.result import Result
from compile_wiki.sources.commits.source import COMMITS
from compile_wiki.store import Store
from compile_wiki.store.queue import MAX_TRIES, Job, StoredChunk

# A backfill is reconciled in rounds, so that a budget that runs out midway has still bought learnings.
CALLS_PER_ROUND = 8
OFFLINE_ROUND = 200
SMALLEST_SPLIT_TOKENS = 400  # If less than this is too large, size is not the trouble.
MOST_VAIN_SPLITS = 2

Progress = Callable[[str, int, int], None]  # Takes the stage, how much is done, and of how much.


class Chunks:
    """The queued chunks of some transcripts. What extraction finds, and why it fails, goes to `result`."""

    def __init__(
        self, store: Store, transcripts: set[str], model: Model | None, result: Result, progress: Progress
    ) -> None:
        self.store, self.transcripts, self.model = store, transcripts, model
        self.result, self.progress = result, progress
        self.done = self.total = 0

    def unpark_for(self, extractor: Extractor) -> None:
        """Give parked chunks new tries if the model or the prompt has changed."""
        current = [self.model.name if self.model else "offline", extractor.prompt.version]
        if extractor.for_commits.is_override:
            current.append(extractor.for_commits.version)
        if current != self.store.state.extractor:
            self.transcripts |= self.store.queue.unpark()
            self.store.state.extractor = current
        if not self.model:
            self.transcripts.discard(COMMITS)  # They stay queued until there is a model again.

    def unextracted(self) -> Iterator[StoredChunk]:
        for number in self.store.queue.chunk_numbers(self.transcripts):
            stored = self.store.queue.chunk(number)
            if stored.candidates is None:
                yield stored

    def split_to_fit(self, extractor: Extractor) -> None:
        for stored in self.unextracted():
            pieces = extractor.fit(Chunk.from_json(stored.body))
            if len(pieces) > 1:
                self._replace(stored, pieces)

    def rounds(self) -> Iterator[list[StoredChunk]]:
        """Yield the chunks a round at a time. If the provider fails, raise its error after that round."""
        parked = self.store.queue.just_parked()
        yield from self._rounds_of(self.store.queue.chunk_numbers(self.transcripts))
        # The replies are sound again, so the fault may have been the provider's and not those chunks'.
        if parked and self.done and not self.result.error:
            yield from self._rounds_of(parked)

    def _rounds_of(self, numbers: list[int]) -> Iterator[list[StoredChunk]]:
        size = self.model.parallel_calls * CALLS_PER_ROUND if self.model else OFFLINE_ROUND
        self.done, self.total = 0, len(numbers)
        for start in range(0, len(numbers), size):
            yield [self.store.queue.chunk(number) for number in numbers[start : start + size]]
            if isinstance(self.result.error, ProviderError):
                raise self.result.error

    def extract(self, chunks: list[StoredChunk], extractor: Extractor) -> list[StoredChunk]:
        """Return the chunks that now have candidates. One that was too large comes back in pieces."""
        waiting = [chunk for chunk in chunks if chunk.candidates is None]
        self.done += len(chunks) - len(waiting)
        vain_tries = 0  # How often in a row every reply was cut off.
        pool = ThreadPoolExecutor(self.model.parallel_calls if self.model else 1)
        try:
            while waiting:
                calls = {pool.submit(extractor.extract, Chunk.from_json(c.body)): c for c in waiting}
                failed: list[tuple[StoredChunk, BadReply]] = []
                for call in as_completed(calls):
                    self.progress("Extracting", self.done, self.total)
                    try:
                        self._save(calls[call], call.result())
                    except ProviderError as error:
                        self.result.error = error
                    except BadReply as error:
                        failed.append((calls[call], error))
                cut_off = [reason for _, reason in failed if isinstance(reason, ReplyTooLong)]
                vain_tries = vain_tries + 1 if len(cut_off) == len(calls) else 0
                if vain_tries > MOST_VAIN_SPLITS:
                    # Splitting has not helped at all: thinking that we cannot see may be using the room.
                    self.result.error = ProviderError(str(cut_off[0]))
                    break
                waiting = []
                for stored, reason in failed:
                    waiting += self._split_or_count_try(stored, reason)
                chunks = chunks + waiting
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return [chunk for chunk in chunks if chunk.candidates is not None]

    def _save(self, stored: StoredChunk, extracted: Extracted) -> None:
        with self.store.db.transaction():
            self.store.queue.save_candidates(stored, [asdict(one) for one in extracted.candidates])
            if stored.body["redo"]:
                self.store.remarks.remove_loose(line["id"] for line in stored.body["lines"])
            for remark in extracted.remarks:
                self.store.remarks.add(remark)
            self.store.unreflected.add([remark.id for remark in extracted.remarks], due=True)
            if extracted.handoff:
                lines = Chunk.from_json(stored.body).lines
                handoff.take_summary(self.store.handoffs, lines, extracted.handoff)
        if stored.transcript == COMMITS:
            self.result.commits += len(stored.body["lines"])
        self.result.extracted += len(extracted.candidates) + extracted.dropped.total()
        self.result.dropped += extracted.dropped
        self.done += 1

    def _split_or_count_try(self, stored: StoredChunk, error: BadReply) -> list[StoredChunk]:
        chunk = Chunk.from_json(stored.body)
        may_split = isinstance(error, TooLarge) and chunk.tokens() > SMALLEST_SPLIT_TOKENS
        if may_split and len(pieces := chunk.split(chunk.tokens() * 2 // 3)) > 1:
            self.total += len(pieces) - 1
            return self._replace(stored, pieces)
        self.store.queue.count_try(stored)
        self.result.error = self.result.error or error
        return []

    def _replace(self, stored: StoredChunk, pieces: list[Chunk]) -> list[StoredChunk]:
        with self.store.db.transaction():
            self.store.queue.remove_chunk(stored)
            return [self.store.queue.add_chunk(stored.transcript, asdict(piece)) for piece in pieces]

    def settle(self, jobs: list[Job]) -> None:
        """Finish or postpone the hooks' jobs, and note for the user what is still waiting."""
        queue, error = self.store.queue, self.result.error
        for job in jobs:
            if not error:
                queue.finish_job(job)
            elif isinstance(error, MustWait):
                queue.postpone(job, error.retry_at)
        if error:
            self.store.set_problem("compile", f"Work is waiting. {error}")
        elif not queue.chunk_numbers(queue.unfinished()):
            self.store.set_problem("compile", None)
        parked = queue.count_parked()
        message = (
            f"{parked} pieces of transcript got no usable reply in {MAX_TRIES} runs. They are kept, and are "
            "tried again when the model or the prompt changes: `compile-wiki run --model NAME`."
        )
        self.store.set_problem("parked", message if parked else None)
