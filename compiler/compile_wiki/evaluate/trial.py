"""Run the real extraction and reconciling over the cases, each in a scratch store."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from compile_wiki import agents
from compile_wiki.core.errors import CompileWikiError, ProviderError
from compile_wiki.core.files import make_private, write_text
from compile_wiki.core.learning import Learning, make_id
from compile_wiki.core.project import Project
from compile_wiki.core.templates import Template, places
from compile_wiki.core.text.lines import one_line
from compile_wiki.evaluate.cases import Case, Cases, LabelledPair
from compile_wiki.evaluate.recorded import Conditions, RecordedModel
from compile_wiki.evaluate.scores import Finding, Scores
from compile_wiki.extract.ground import NO_QUOTE
from compile_wiki.index.chroma import Index
from compile_wiki.index.embeddings import model_folder
from compile_wiki.llm.request import Model
from compile_wiki.pipeline.chunks import Progress
from compile_wiki.pipeline.compile import Compile, open_models
from compile_wiki.pipeline.work import Work
from compile_wiki.reconcile.judge import judge
from compile_wiki.reconcile.neighbours import Pair
from compile_wiki.reconcile.result import Result
from compile_wiki.store import Store, open_store

STAGES = ("extract", "judge", "reflect")
REPLAY_TOKENS = 24_000  # The size of a request when no provider is chosen to set one.
MERGED = ("same", "refines")


class Trial:
    """One choice of prompts and models. With `replies`, a provider is called only to `record`."""

    def __init__(self, project: Project, prompts: list[Path], replies: Path | None, record: bool) -> None:
        self.project, self.replies, self.record = project, replies, record
        self.prompts = {name: Template.of(self.project, name) for name in STAGES}
        for path in prompts:
            stage = next((name for name in STAGES if path.name.startswith(name)), "extract")
            self.prompts[stage] = Template(path)
        for name, prompt in self.prompts.items():
            prompt.check(name)
        self.live = open_models(self.project)
        self.models: tuple[Model | None, Model | None] = self.live
        self.recorded = self._open_replies(self.replies) if self.replies else None
        if self.recorded:
            self.models = (self.recorded, self.recorded)

    def _open_replies(self, folder: Path) -> RecordedModel:
        model, settings = self.live[0], self.project.settings
        here = Conditions(
            request_tokens=model.request_tokens if model else settings.request_tokens or REPLAY_TOKENS,
            embeddings=bool(model_folder(settings.embedding_model)),
        )
        recorded = RecordedModel(folder, here, model if self.record else None)
        if not recorded.conditions.embeddings:
            self.project = replace(self.project, settings=replace(settings, embedding_model=""))
        elif not here.embeddings:
            raise CompileWikiError(
                f"The requests in {folder} were made with the embedding model, which chooses what the "
                "judge compares. Fetch it with `compile-wiki doctor --download`."
            )
        return recorded

    @contextmanager
    def scratch(self) -> Iterator[Project]:
        with TemporaryDirectory(prefix="compile-wiki-eval-") as name:
            folder = Path(name).resolve()
            settings = replace(
                self.project.settings, wiki="wiki", review="optional", chroma_url="", share=False, exclude=()
            )
            project = Project(make_private(folder / "project"), folder / "home", settings)
            for stage, prompt in self.prompts.items():
                override = places(project, stage)[0]
                write_text(make_private(override.parent) / override.name, prompt.source)
            yield project

    def learn(self, project: Project, store: Store, transcript: Path) -> Result:
        compile = Compile(project, store, Work(agents.transcripts_under([transcript])), self.models)
        compile.learn()
        if isinstance(compile.result.error, ProviderError):
            raise compile.result.error
        return compile.result

    def run(self, cases: Cases, progress: Progress) -> Scores:
        model = self.models[0]
        scores = Scores(model.name if model else "offline", self.prompts["extract"].version if model else "")
        pool = ThreadPoolExecutor(model.parallel_calls if model else 1)
        try:
            outcomes = pool.map(self._compile_case, map(cases.path_of, cases.transcripts))
            for done, (case, outcome) in enumerate(zip(cases.transcripts, outcomes, strict=True), 1):
                _score_case(scores, case, *outcome)
                progress("Scoring", done, len(cases.transcripts))
            self._score_pairs(scores, cases.pairs)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for live in filter(None, self.live):
                live.stop()
        scores.usage = sum((live.usage for live in set(self.live) if live), scores.usage)
        if self.recorded and not self.record:
            scores.usage, scores.is_replayed = self.recorded.usage, True
        self.refuse_if_unanswered()
        return scores

    def refuse_if_unanswered(self) -> None:
        if self.recorded and self.recorded.unanswered:
            raise CompileWikiError(
                f"Not measured: {len(self.recorded.unanswered)} requests in {self.replies} have no reply. "
                "Have a model answer each NAME.request.json in NAME.reply.json, or add --record, and run "
                "this again. Replies to extraction can lead to more rounds, for the judge and reflection."
            )

    def _compile_case(self, transcript: Path) -> tuple[list[tuple[Learning, str]], Result]:
        with self.scratch() as project, open_store(project) as store:
            result = self.learn(project, store, transcript)
            learnings = store.learnings.all("active", "proposed")
            return [(one, store.learnings.evidence(one.id)[0].quote) for one in learnings], result

    def _score_pairs(self, scores: Scores, labelled: list[LabelledPair]) -> None:
        texts = [one_line(text) for pair in labelled for text in (pair.new, pair.old)]
        learnings = [Learning(make_id(str(at)), "convention", text, "") for at, text in enumerate(texts)]
        with closing(Store()) as store:
            vectors = Index(self.project, store).embed(texts)
        pairs = []
        for new in range(0, len(texts), 2):
            similarity = 0 if vectors is None else vectors[new] @ vectors[new + 1]
            pairs.append(Pair(learnings[new], learnings[new + 1], similarity))
        judge(pairs, self.models[1], self.prompts["judge"])
        for label, pair in zip(labelled, pairs, strict=True):
            is_right = pair.relation == label.relation or {pair.relation, label.relation} <= set(MERGED)
            scores.rates["pairs"].outcomes.append(is_right)
            if label.relation == "supersedes" and pair.relation in MERGED:
                scores.counts["merged_reversals"] += 1
            if not is_right:
                mistake = f"{pair.relation}, not {label.relation}"
                scores.findings.append(Finding("pair", mistake, label.new, label.old))


def _score_case(scores: Scores, case: Case, learned: list[tuple[Learning, str]], result: Result) -> None:
    name = case.transcript
    if result.error:
        scores.counts["failed"] += 1
        scores.findings.append(Finding("failed", name, str(result.error)))
    invented = result.dropped[NO_QUOTE]
    scores.rates["grounded"].outcomes += [True] * (result.extracted - invented) + [False] * invented
    for label in case.learnings:
        statuses = {learning.status for learning, _ in learned if label.matches(learning.text())}
        scores.rates["recall"].outcomes.append(bool(statuses))
        if statuses == {"proposed"}:
            scores.counts["waiting"] += 1
        if not statuses:
            scores.findings.append(Finding("miss", name, label.statement, label.evidence_quote))
    for learning, quote in learned:
        if learning.status != "active":
            continue
        is_gold = any(label.matches(learning.text()) for label in case.learnings)
        scores.rates["precision"].outcomes.append(is_gold)
        scores.lengths.append(len(learning.statement.split()))
        if is_gold:
            continue
        type = "extra"
        if not case.learnings:
            type = "junk"
            scores.counts["junk"] += 1
        if any(label.matches(learning.text()) for label in case.stale):
            type = "stale"
            scores.counts["stale"] += 1
        scores.findings.append(Finding(type, name, learning.text(), quote))
