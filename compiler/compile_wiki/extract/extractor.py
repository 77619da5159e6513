"""One chunk to candidates, by a model or by the offline rules."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.learning import Candidate, Remark
from compile_wiki.core.templates import Template
from compile_wiki.extract.chunk import Chunk
from compile_wiki.extract.commits import ground_in_commit
from compile_wiki.extract.ground import Ungrounded, ground, ground_remark
from compile_wiki.llm.request import Model, Request, room_for_text

# Pydantic and the offline rules are both slow to import, and a compile needs only one of them.
if TYPE_CHECKING:
    from compile_wiki.extract.schema import Handoff

# A first compile has no topics to pick from, and would coin one for every entry.
BROAD_TOPICS = ("architecture", "code-style", "testing", "tooling", "git", "release", "docs", "workflow")
MAX_TOPICS = 48  # Beside the broad ones, this leaves room for the subjects of a large project.
MIN_DIGEST_TOKENS = 200


def offered_topics(in_use: list[str]) -> list[str]:
    return sorted(list(dict.fromkeys([*BROAD_TOPICS, *in_use]))[:MAX_TOPICS])


@dataclass
class Extracted:
    candidates: list[Candidate] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    handoff: "Handoff | None" = None


class Extractor:
    def __init__(
        self, model: Model | None, prompt: Template, for_commits: Template, topics: list[str]
    ) -> None:
        """`topics` are those in use, the largest first."""
        self.model, self.prompt, self.for_commits = model, prompt, for_commits
        self.topics = offered_topics(topics)

    def _prompt_for(self, chunk: Chunk) -> Template:
        return self.for_commits if chunk.is_commits else self.prompt

    def request(self, chunk: Chunk) -> Request[Any]:
        from compile_wiki.extract.schema import Extraction, Items

        system = self._prompt_for(chunk).render(topics=self.topics)
        if chunk.is_commits:
            return Request("commits", system, chunk.text(), Items)
        return Request("extract", system, chunk.text(), Extraction)

    def fit(self, chunk: Chunk) -> list[Chunk]:
        """The chunk, in as many pieces as the model's limit asks for."""
        if not self.model:
            return [chunk]
        request = self.request(chunk)
        room = room_for_text(self.model.request_tokens, request.system, request.schema)
        if room < MIN_DIGEST_TOKENS:
            raise CompileWikiError(
                f"{self._prompt_for(chunk).path} leaves no room for a transcript in "
                f"{self.model.request_tokens} tokens. Shorten it, or raise the `request_tokens` setting."
            )
        return [chunk] if chunk.tokens() <= room else chunk.split(room)

    def extract(self, chunk: Chunk) -> Extracted:
        if not self.model:
            from compile_wiki.extract.offline import remarks, rules

            found = rules.extract(chunk.lines, chunk.failures)
            return Extracted(found, remarks.remarks_in(chunk.lines, found))
        reply = self.model.ask(self.request(chunk))
        extracted, prompt = Extracted(), self._prompt_for(chunk)
        grounded = ground_in_commit if chunk.is_commits else ground
        for item in reply.learnings:
            try:
                extracted.candidates.append(grounded(item, chunk))
            except Ungrounded as reason:
                extracted.dropped[str(reason)] += 1
        if not chunk.is_commits:
            extracted.handoff = reply.handoff
            for remark in reply.remarks:
                with suppress(Ungrounded):
                    extracted.remarks.append(ground_remark(remark, chunk))
        for candidate in extracted.candidates:
            candidate.learning.model, candidate.learning.prompt_version = self.model.name, prompt.version
            _hold_if_retold(candidate, chunk)
        extracted.candidates += _fixes_left_out(chunk, extracted.candidates)
        return extracted


def _hold_if_retold(candidate: Candidate, chunk: Chunk) -> None:
    """A fix that is in doubt stays so when the model quotes the assistant's account of it."""
    learning = candidate.learning
    if learning.fix and learning.trust == "assistant" and learning.status == "active":
        for failure in chunk.failures:
            names = [*failure.fixed_files, *failure.fix.split("`")[1::2], failure.command]
            if failure.doubt and any(name in learning.text() for name in names):
                learning.status, learning.note = "proposed", failure.doubt


def _fixes_left_out(chunk: Chunk, found: list[Candidate]) -> list[Candidate]:
    """The harmless fixes that the model did not mention. With no learning, no agent would hear of them."""
    mentioned = {candidate.evidence.line for candidate in found if candidate.learning.fix}
    left_out = [one for one in chunk.failures if one.fix and not one.doubt and one.id not in mentioned]
    if not left_out:
        return []
    from compile_wiki.extract.offline import rules

    return rules.extract_fixes(chunk.lines, left_out)
