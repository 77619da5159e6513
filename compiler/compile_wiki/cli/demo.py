"""`demo`."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from compile_wiki import agents
from compile_wiki.actions import repeats
from compile_wiki.actions.curate import open_curator
from compile_wiki.actions.query import start_context
from compile_wiki.agents import hooks
from compile_wiki.cli.repeats import say_repeat
from compile_wiki.cli.report import write_report
from compile_wiki.cli.terminal import say, say_diff
from compile_wiki.core.config import Settings
from compile_wiki.core.files import asset, read_text
from compile_wiki.core.guard import make_guard
from compile_wiki.core.project import Project
from compile_wiki.evaluate.recorded import Conditions, RecordedModel
from compile_wiki.hook import GUARD_EVENT, GUARDS_FILE
from compile_wiki.hook.claude_code import Payload
from compile_wiki.hook.events import Call, guards
from compile_wiki.pipeline import publish
from compile_wiki.pipeline.compile import Compile
from compile_wiki.pipeline.work import Work
from compile_wiki.store import open_store
from compile_wiki.wiki.history import History

GUARDED, SLIP = "pip install", "cd shop && pip install stripe"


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
    _title(f"1. In {len(earlier)} sessions, you had to repeat yourself:")
    repeated = repeats.find(project, by_agent=False)
    for repeat in repeated:
        say_repeat(repeat)

    page = max(
        project.wiki.glob("wiki_*.md"), key=lambda page: ("Fix:" in read_text(page), page.stat().st_size)
    )
    _title(f"2. They taught {learned} things, which became a wiki. This is {page.name}:")
    say(read_text(page))
    say(f"The offline rules found the entries. The article is from recorded replies of {writer.name}.")

    _compile(project, [last], writer)
    _title("3. One more session makes one commit:")
    say_diff(History(project).show(1))

    _title("4. The next session starts with this:")
    say(start_context(project))

    _title("5. Telling is not always enough, so you put a guard on what you repeat most:")
    _show_guard(project, repeated[0].id)
    if report:
        path, _ = write_report(project, report)
        _title("6. Open the report in a browser:")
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


def _show_guard(project: Project, id: str) -> None:
    """Turn a guard on, and give the hook's own code a call that breaches it."""
    say(f'$ compile-wiki guard add {id} --command "{GUARDED}" --mode deny')
    # `actions.guards.add` would also look at the settings of the user's real agents.
    with open_curator(project, by_agent=False) as curator:
        learning = curator.learnings.require(id)
        learning.guards = [make_guard(id, {"kind": "command", "command": GUARDED, "mode": "deny"})]
        curator.learnings.save(learning)

    root, file = str(project.root), project.folder / GUARDS_FILE.format(GUARD_EVENT)
    payload = Payload(hooks.trial_input(agents.AGENTS[0], GUARD_EVENT, project.root, SLIP).encode())
    answer = guards.run(Call(str(project.home), root, root, {}, payload), GUARD_EVENT, [str(file)])
    say(f"\nThe agent tries `{SLIP}`. It does not run, and the agent is told:\n")
    say(json.loads(answer)["hookSpecificOutput"]["permissionDecisionReason"])


def _title(text: str) -> None:
    say(f"\n{text}\n", bold=True, fg="blue")
