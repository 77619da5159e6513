"""`demo`."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from compile_wiki import agents
from compile_wiki.actions.query import start_context
from compile_wiki.cli.report import write_report
from compile_wiki.cli.terminal import say, say_diff
from compile_wiki.core.config import Settings
from compile_wiki.core.files import asset, read_text
from compile_wiki.core.project import Project
from compile_wiki.evaluate.recorded import Conditions, RecordedModel
from compile_wiki.pipeline import publish
from compile_wiki.pipeline.compile import Compile
from compile_wiki.pipeline.work import Work
from compile_wiki.store import open_store
from compile_wiki.wiki.history import History


def demo(
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write its HTML report.")] = None,
) -> None:
    with TemporaryDirectory(prefix="compile-wiki-demo-") as scratch:
        _show(Path(scratch).resolve(), report)


def _show(scratch: Path, report: Path | None) -> None:
    (scratch / "shop-api").mkdir()
    settings = Settings(wiki=str(scratch / "wiki"), embedding_model="")
    project = Project(scratch / "shop-api", scratch / "home", settings)
    *earlier, last = sorted(asset("fixtures/demo").glob("*.jsonl"))
    # A copy, since a recorded model writes each request beside its reply.
    replies = shutil.copytree(
        asset("fixtures/demo/replies"), scratch / "replies", copy_function=shutil.copyfile
    )
    writer = RecordedModel(replies, Conditions(request_tokens=8000, embeddings=False))

    learned = _compile(project, earlier, writer)
    page = max(
        project.wiki.glob("wiki_*.md"), key=lambda page: ("Fix:" in read_text(page), page.stat().st_size)
    )
    _title(f"1. {len(earlier)} sessions taught {learned} things. This is {page.name}:")
    say(read_text(page))
    say(f"The offline rules found the entries. The article is from recorded replies of {writer.name}.")

    _compile(project, [last], writer)
    _title("2. One more session makes one commit:")
    say_diff(History(project).show(1))

    _title("3. The next session starts with this:")
    say(start_context(project))
    if report:
        path, _ = write_report(project, report)
        _title("4. Open the report in a browser:")
        say(str(path))
    kept = "only the report" if report else "nothing"
    _title(f"No model was called and {kept} was kept. To start on a project of yours: compile-wiki init")


def _compile(project: Project, transcripts: list[Path], writer: RecordedModel) -> int:
    """Compile offline, but with articles. Return how many learnings are active."""
    with open_store(project) as store:
        run = Compile(project, store, Work(agents.transcripts_under(transcripts)), (None, None))
        run.learn()
        publish.summarise(project, store, writer)
        run.publish()
        return len(store.learnings.all("active"))


def _title(text: str) -> None:
    say(f"\n{text}\n", bold=True, fg="blue")
