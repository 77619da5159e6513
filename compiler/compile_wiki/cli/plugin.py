"""`plugin`, and the answers to the plugin's commands, such as `/compile-wiki:remember`."""

import io
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from compile_wiki.actions.projects import current_project
from compile_wiki.actions.query import listed, reading, to_review
from compile_wiki.agents import AGENTS, by_agent, hooks
from compile_wiki.agents.claude_code.plugin import is_run_for_a_person
from compile_wiki.cli import main
from compile_wiki.cli.read import describe
from compile_wiki.cli.terminal import count, say
from compile_wiki.core import environment
from compile_wiki.core.config import default_home
from compile_wiki.core.errors import UsageError, explain
from compile_wiki.core.project import Project
from compile_wiki.core.text.lines import wording
from compile_wiki.hook.claude_code import COMMAND_PREFIX, Payload
from compile_wiki.hook.events.session_start import mark_looked
from compile_wiki.hook.shared.snapshot import MAX_CHARS
from compile_wiki.install.plugin import AGENT, connect, script_path, turn_on

SHOWN = 8
HOW_TO_REVIEW = (
    f"Decide with /{COMMAND_PREFIX}review and one of: keep ID..., reject ID..., pin ID..., global ID..., "
    "edit ID TEXT, keep all."
)


def plugin(
    answer: Annotated[bool, typer.Option("--answer", hidden=True)] = False,
    folder: Annotated[Path | None, typer.Option("--turn-on", hidden=True)] = None,
    home: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    home = home or default_home()
    if answer:
        payload = Payload(sys.stdin.buffer.read())
        # Refusing the prompt is how a hook shows the user a text, with no call to the model.
        print(payload.refusal("UserPromptExpansion", _reply_to(payload, home)))
    elif folder:
        turn_on(Project.at(folder, home))
    else:
        hooks.cache_bytecode()
        connect(home)
        say(f"The Claude Code plugin now runs this install, through {script_path(home)}.")


def _reply_to(payload: Payload, home: Path) -> str:
    output = io.StringIO()
    with redirect_stdout(output), redirect_stderr(output):
        try:
            _answer(payload, home)
        except Exception as error:
            say(f"Error: {explain(error) or f'compile-wiki hit a bug: {error!r}'}")
    reply = output.getvalue().strip()
    return reply if len(reply) <= MAX_CHARS else f"{reply[:MAX_CHARS]}\nThe rest is left out."


def _answer(payload: Payload, home: Path) -> None:
    name, text = payload.slash_command()
    if name not in ANSWERS:
        raise UsageError(f"The installed compile-wiki is too old for /{COMMAND_PREFIX}{name}. Upgrade it.")
    is_person = is_run_for_a_person([agent.marker for agent in AGENTS])
    os.chdir(payload.folder())
    # Where `init` has registered hooks, they say which home is in use.
    if AGENT in hooks.installed():
        home = next((hook.home for hook in hooks.registered(AGENT).values()), home)
    environment.restore(home)
    os.environ["COMPILE_WIKI_HOME"] = str(home)
    if not is_person:
        os.environ[AGENT.marker] = "1"
        say("This comes from within an agent's session, so it counts as the agent's word.")
    turn_on(current_project(None))  # The plugin may have been installed after this session started.
    ANSWERS[name](text)


def _remember(text: str) -> None:
    if not text:
        raise UsageError(f"Say what to remember, as in /{COMMAND_PREFIX}remember Use uv add, never pip.")
    if main(["remember", "--", text]) != 0:
        return
    if text.startswith("--global"):
        say(f"`--global` is only a word here. For all projects, use /{COMMAND_PREFIX}review global ID.")
    if not current_project(None).is_on:
        say(f"Sessions are not told it while this project is off or paused. See /{COMMAND_PREFIX}status.")


def _forget(text: str) -> None:
    """Only an id or the very words retire a learning, since the closest match may be its opposite."""
    if not text:
        raise UsageError(f"Give a learning's id or its words. /{COMMAND_PREFIX}search finds them.")
    rows = listed(current_project(None), everything=True)
    ids = [row["id"] for row in rows if row["id"] == text.strip("[]").lower()]
    in_use = [row for row in rows if row["status"] in ("active", "proposed")]
    ids = ids or [row["id"] for row in in_use if wording(row["statement"]) == wording(text)]
    for id in ids:
        main(["forget", "--", id])
    if not ids:
        say("Nothing was forgotten, as no learning has that id or just those words. Give the id of one:")
        main(["search", "-k", str(SHOWN), "--", text])


def _search(text: str) -> None:
    main(["search", "--", text])


def _review(text: str) -> None:
    action, *words = text.split() or [""]
    if not action:
        _list_for_review()
    elif (action, words) == ("keep", ["all"]):
        main(["review", "--keep-all"])
    elif action == "edit" and len(words) > 1:
        main(["review", "--edit", words[0], " ".join(words[1:])])
    elif action in ("keep", "reject", "pin", "global") and words:
        main(["review", *(f"--{action}={id}" for id in words)])
    else:
        raise UsageError(HOW_TO_REVIEW)


def _list_for_review() -> None:
    project = current_project(None)
    pending = [(owner, learning) for owner in (project, project.profile()) for learning in to_review(owner)]
    if not pending:
        say("Nothing to review.")
        return
    first = f", and these are the first {SHOWN}" if len(pending) > SHOWN else ""
    say(f"{count(len(pending), 'learning')} to review{first}. {HOW_TO_REVIEW}")
    for owner, learning in pending[:SHOWN]:
        with reading(owner) as store:
            say()
            describe(learning, store)
    if project.folder.exists() and not by_agent():
        mark_looked(str(project.folder))


def _status(text: str) -> None:
    main(["status"])


ANSWERS: dict[str, Callable[[str], None]] = {
    "remember": _remember,
    "forget": _forget,
    "search": _search,
    "review": _review,
    "status": _status,
}
