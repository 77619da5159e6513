"""`repeats`."""

from typing import Annotated

import typer

from compile_wiki.actions import curate, repeats
from compile_wiki.actions.projects import current_project
from compile_wiki.actions.repeats import Repeat
from compile_wiki.agents import by_agent
from compile_wiki.cli.options import JsonOption, ProjectOption
from compile_wiki.cli.remember import report_change
from compile_wiki.cli.terminal import choose, count, is_terminal, say, say_json, short_path, warn
from compile_wiki.core.errors import UsageError
from compile_wiki.core.project import Project
from compile_wiki.core.text.lines import clip
from compile_wiki.reflect.closeness import instructs

SHOWN, SHOWN_QUOTES = 20, 3
SHOWN_BY_INIT = 5
QUESTION = "make it a [r]ule, [e]dit it first, [s]kip, [q]uit"


def show_repeats(
    rule: Annotated[str | None, typer.Option(metavar="ID", help="Make this one a rule.")] = None,
    words: Annotated[str | None, typer.Option(metavar="TEXT", help="With --rule: in these words.")] = None,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    project = current_project(folder)
    if rule is not None:
        curate.require_a_person("make a repeat a rule", by_agent())
        text = "" if words is None else curate.cleaned(project, words)
        _make_rule(project, repeats.with_id(project, rule), text, as_json)
        return
    if words is not None:
        raise UsageError("--words needs --rule ID, which says what to put in these words.")
    found = repeats.find(project, by_agent())
    if as_json:
        say_json([repeat.to_json() for repeat in found])
        return
    if found:
        _walk(project, found)
    elif not by_agent():
        say("Nothing has been said in two sessions yet.")
    if by_agent():
        say("Inside an agent, only active entries are shown. Run this in a terminal to see the rest.")


def say_top_repeats(project: Project) -> None:
    if found := repeats.find(project, by_agent()):
        say("What you keep telling your agent:", bold=True)
        for repeat in found[:SHOWN_BY_INIT]:
            say(f"  {len(repeat.sessions()):>3} sessions  {clip(repeat.statement, 100)}")
        say("`compile-wiki repeats` shows your words, and makes any of them a rule.")


def _walk(project: Project, found: list[Repeat]) -> None:
    is_asking = is_terminal() and not by_agent()
    for repeat in found[:SHOWN]:
        say_repeat(repeat)
        if is_asking and not repeat.is_active:
            answer = choose(QUESTION, ("rule", "edit", "skip", "quit"))
            if answer == "quit":
                return
            if answer != "skip":
                needs_words = answer == "edit" or not _reads_as_rule(repeat)
                words = typer.prompt("The rule", repeat.statement) if needs_words else ""
                _make_rule(project, repeat, words, as_json=False)
        say()
    if len(found) > SHOWN:
        say(f"--json lists {len(found) - SHOWN:,} more.")
    if any(one.learning and one.is_active and not one.learning.guards for one in found):
        say('To stop the agent when it breaks one of these: compile-wiki guard add ID --command "CMD"')
        if project.settings.for_judging().provider != "offline":
            say("To have a model draft such guards: compile-wiki guard suggest")
    if not is_asking and not all(repeat.is_active for repeat in found):
        say('To make one a rule: compile-wiki repeats --rule ID [--words "TEXT"]')


def say_repeat(repeat: Repeat) -> None:
    first, last = (at[:10] for at in repeat.dates())
    dates = first if first == last else f"{first} to {last}"
    say(f"{repeat.id}  {repeat.statement}", bold=True)
    say(f"  {count(len(repeat.sessions()), 'session')}, {dates}")
    for seen in sorted(repeat.quotes()[:SHOWN_QUOTES], key=lambda seen: seen.at):
        say(f'  {seen.at[:10]}  "{clip(seen.quote, 160)}"')
    if repeat.instruction:
        path, line = repeat.instruction
        say(f"  {short_path(str(path))} seems to say it already: {line}", fg="yellow")
    if entry := repeat.learning:
        if not repeat.is_active:
            say(f"  Entry {entry.id} covers it, and waits for review.")
        elif entry.relapses:
            again = count(entry.relapses, "session")
            say(f"  Entry {entry.id} already said it, and you said it again in {again}.", fg="yellow")
        else:
            say(f"  Entry {entry.id} covers it.")


def _make_rule(project: Project, repeat: Repeat, words: str, as_json: bool) -> None:
    id = repeats.make_rule(project, repeat, words)
    report_change(project, id, "Remembered", as_json)
    if not (words or as_json or _reads_as_rule(repeat)):
        warn(f'That does not read as a rule. To reword it: compile-wiki review --edit {id} "TEXT"')


def _reads_as_rule(repeat: Repeat) -> bool:
    """With no entry, a repeat is named by one of its remarks, which may be a question or a complaint."""
    if repeat.statement.endswith("?"):
        return False
    return repeat.learning is not None or instructs(repeat.statement)
