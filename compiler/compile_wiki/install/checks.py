"""What `doctor` checks. A finding that is not `ok` says how to fix it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from compile_wiki.actions.erase import secrets
from compile_wiki.actions.query import guards_in_force
from compile_wiki.agents import hooks
from compile_wiki.agents.agent import Agent
from compile_wiki.core import environment
from compile_wiki.core.errors import CompileWikiError, explain
from compile_wiki.core.files import PACKAGE
from compile_wiki.core.git.run import run_git
from compile_wiki.core.learning import Guard
from compile_wiki.core.project import Project
from compile_wiki.hook import EVENTS, FOLDER_VARIABLE, GUARD_EVENT, spool, switches
from compile_wiki.hook.events.session_start import STUCK_SECONDS
from compile_wiki.hook.guards.session import GuardedSession
from compile_wiki.index.chroma import NO_MODEL, Index
from compile_wiki.install import plugin, samples
from compile_wiki.pipeline import publish
from compile_wiki.store import open_store

RECENT_SECONDS = 7 * 86400
PATIENCE_SECONDS = 30
TRIAL = {"COMPILE_WIKI_OFF": "", switches.TRIAL: "1"}
REINSTALL = "Reinstall compile-wiki, then run `compile-wiki init`."


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "fault"]
    message: str


def run_all(project: Project) -> Iterator[tuple[str, Finding]]:
    for name, check in CHECKS:
        try:
            yield from ((name, finding) for finding in check(project))
        except Exception as error:
            if not (known := explain(error)):
                raise
            yield name, Finding("fault", str(known))


def _state(project: Project) -> Iterator[Finding]:
    if project.is_excluded:
        yield Finding("warning", f"{project.root} is excluded. To use it, take it off the `exclude` setting.")
    elif not project.settings.enabled:
        yield Finding("warning", f"{project.root} is off. `compile-wiki init` turns it on.")
    elif project.settings.paused:
        yield Finding("warning", f"{project.root} is paused. `compile-wiki resume` turns it on.")
    else:
        yield Finding("ok", f"{project.root} is on.")


def _hooks(project: Project) -> Iterator[Finding]:
    for agent in hooks.in_use():
        check = _plugins_hooks if hooks.by_plugin(agent) else _hooks_of
        yield from check(agent, project)


def _hooks_of(agent: Agent, project: Project) -> Iterator[Finding]:
    if problem := hooks.problem_of(agent, project.home):
        yield Finding("fault", problem)
        return
    trial = _try_hooks(agent, project, list(hooks.registered(agent)), "as registered")
    yield trial
    if trial.level == "fault":
        return
    advice = hooks.run_init(agent)
    if missing := hooks.tools_left_out(agent):
        yield Finding("warning", f"{agent.title}: No hook is registered for {', '.join(missing)}. {advice}")
    elif not hooks.are_current(agent, project.home):
        yield Finding(
            "warning", f"{agent.title}: The hooks are those of another install or version. {advice}"
        )


def _plugins_hooks(agent: Agent, project: Project) -> Iterator[Finding]:
    advice = "Run `compile-wiki plugin`."
    if not agent.has_plugin(project):
        yield Finding("fault", f"The plugin is not enabled for this project. {hooks.run_init(agent)}")
    elif not plugin.script_path(project.home).exists():
        yield Finding("warning", f"The plugin has not found this install yet. {advice}")
    else:
        if not plugin.is_current(project.home):
            yield Finding("warning", f"The plugin runs another install or version. {advice}")
        yield _try_hooks(agent, project, list(EVENTS), "through the plugin")


def _try_hooks(agent: Agent, project: Project, events: list[str], how: str) -> Finding:
    names = []
    for event in events:
        names.append(agent.events.get(event, (event, ""))[0])
        status, stderr = _try(agent, event, hooks.trial_input(agent, event, project.root), project)
        said = _last_line(stderr)
        # The launcher hides every failure, so only the hook's own word shows that it ran.
        if status or said != switches.TRIAL_PASSED:
            cause = f"The {names[-1]} hook does not work ({said or 'it did not load'})"
            advice = f"Check the permissions of {project.home}. Else reinstall compile-wiki and run `init`."
            return Finding("fault", f"{agent.title}: {cause}. {advice}")
    return Finding("ok", f"{agent.title}: {', '.join(names)} ran {how}.")


def _try(agent: Agent, event: str, input: str, project: Project) -> tuple[int, bytes]:
    if hooks.by_plugin(agent):
        command = plugin.hook_command(project.home, event)
    else:
        command = hooks.registered(agent)[event].command
    return _run(command, input, TRIAL | {FOLDER_VARIABLE: str(project.root)})


def _guards(project: Project) -> Iterator[Finding]:
    """Fire a sample at each guard, through the hook as it is registered."""
    with open_store(project, create=False) as store:
        guards = guards_in_force(project, store)
    if not guards:
        return
    if not project.is_on:
        yield Finding("warning", "No guard fires while the project is paused or off.")
        return
    if problem := hooks.problem(project.home, with_guards=True):
        is_watching = all(guard["mode"] == "watch" for guard in guards)  # As those from the team are.
        yield Finding("warning" if is_watching else "fault", f"No guard can fire. {problem}")
        return
    fired = 0
    for guard in guards:
        name = f"The guard {guard['id']} on {guard['fires_on']}"
        if not samples.text_for(guard):
            yield Finding("warning", f"{name} was not tried, as no sample could be made for its pattern.")
        elif missed := [agent.title for agent in hooks.connected() if not _fires(project, guard, agent)]:
            advice = "Run `compile-wiki`, which writes the hooks' files anew. If that fails, add it afresh."
            yield Finding("fault", f"{name} did not fire on a sample in {', '.join(missed)}. {advice}")
        else:
            fired += 1
    if fired:
        yield Finding("ok", f"Guards that fired on a sample: {fired:,} of {len(guards):,}.")


def _fires(project: Project, guard: Guard, agent: Agent) -> bool:
    event = "Stop" if guard.get("before") == "stop" else GUARD_EVENT
    file, session = samples.path_for(guard), GuardedSession(str(project.folder), hooks.TRIAL_SESSION)
    input = hooks.trial_input(
        agent, event, project.root, samples.command_for(guard), file, samples.text_for(guard)
    )
    session.note_unchecked({guard["id"]: file})
    try:
        _, stderr = _try(agent, event, input, project)
    finally:
        Path(session.changes.path).unlink(missing_ok=True)
    words = stderr.decode(errors="replace").split()
    return switches.TRIAL_FIRED in words and guard["id"] in words


def _run(command: list[str], input: str, variables: dict[str, str]) -> tuple[int, bytes]:
    """The exit status, and stderr."""
    try:
        done = subprocess.run(
            command,
            input=input.encode(),
            env=os.environ | variables,
            capture_output=True,
            timeout=PATIENCE_SECONDS,
        )
    except OSError as error:
        return 1, (error.strerror or "").encode()
    except subprocess.TimeoutExpired:
        return 1, b"it timed out"
    return done.returncode, done.stderr


def _last_line(data: bytes) -> str:
    return data.decode(errors="replace").strip().rpartition("\n")[2][:200]


def switched_off_hooks(project: Project) -> Iterator[Finding]:
    for agent in hooks.connected():
        if message := agent.hooks_disabled(project):
            yield Finding("fault", message)


def _untrusted_hooks(project: Project) -> Iterator[Finding]:
    for approval in hooks.awaited_approvals(project):
        yield Finding("fault", f"The hooks are installed, but not trusted. {approval}")


def clients(project: Project) -> Iterator[Finding]:
    for agent in hooks.connected():
        yield from (Finding("warning", message) for message in agent.warnings(project))


def _worker(project: Project) -> Iterator[Finding]:
    if hooks.problem(project.home):
        return
    hook = hooks.registered(hooks.in_use()[0]).get("Stop")
    python, packages = (hook.python, hook.packages) if hook else (sys.executable, str(PACKAGE.parent))
    with tempfile.TemporaryDirectory() as empty_home:
        status, stderr = _run(spool.worker_command(python, packages, empty_home), "", {})
    if status:
        raise CompileWikiError(f"The worker cannot start ({_last_line(stderr)}). {REINSTALL}")
    yield Finding("ok", "It starts.")


def _git(project: Project) -> Iterator[Finding]:
    with environment.as_worker(project.home):
        version = run_git(project.root, "--version").decode().strip()
    yield Finding("ok", version)


def _store(project: Project) -> Iterator[Finding]:
    for owner in (project, project.profile()):
        with open_store(owner, create=False) as store:
            if (verdict := store.db.value("PRAGMA quick_check(1)")) != "ok":
                advice = "Move it away and run `compile-wiki`: the pages bring back every active learning."
                raise CompileWikiError(f"The store {owner.store_path} is damaged ({verdict}). {advice}")
            if owner is project:
                yield Finding("ok", f"Active learnings: {store.learnings.count('active'):,}.")
            yield from (Finding("fault", problem) for problem in store.state.problems.values())


def _secrets(project: Project) -> Iterator[Finding]:
    """Says where they are, and never what they are."""
    places = []
    for owner in (project, project.profile()):
        with open_store(owner, create=False) as store:
            whose = "" if owner is project else " of your profile"
            places += [place + whose for place in secrets.secrets_by_place(owner, store)]
    if places:
        advice = f"`compile-wiki forget {secrets.ALL_SECRETS} --purge` redacts them. Change them too."
        yield Finding("warning", f"Secrets are stored in: {', '.join(places)}. {advice}")
    files = secrets.shared_files_with_secrets(project)
    for path in files:
        advice = "Remove it there, and change it: your repository's history may keep it."
        yield Finding("warning", f"{path} holds a secret. {advice}")
    if not places and not files:
        yield Finding("ok", "None was found in what is stored or shared.")


def provider(project: Project) -> Iterator[Finding]:
    from compile_wiki.llm.advice import how_to_log_in
    from compile_wiki.llm.provider import open_model  # Late: it imports pydantic.

    stages = dict.fromkeys((project.settings, project.settings.for_judging()))
    for model in [open_model(project, settings) for settings in stages]:
        finding = Finding("ok", f"{model.name} is set up." if model else "offline: nothing is sent.")
        try:
            with environment.as_worker(project.home):
                if model:
                    model.check()
                if model and model.is_logged_in() is False:
                    advice = how_to_log_in(project)
                    raise CompileWikiError(f"`claude` has no login in the background. {advice}")
        except CompileWikiError as error:
            finding = Finding("fault", str(error))
        yield finding


def _index(project: Project) -> Iterator[Finding]:
    if not project.settings.embedding_model:
        yield Finding("ok", "Keywords only, since `embedding_model` is empty.")
        return
    with environment.as_worker(project.home), open_store(project, create=False) as store:
        index = Index(project, store)
        if (vectors := index.embed(["A test."])) is not None:
            index.nearest(vectors, ["learning"], 1)
        was_used = store.documents.count("learning")
    if index.limitation == NO_MODEL:
        yield Finding("warning", f"{NO_MODEL} If you have moved it, run `compile-wiki init`.")
    elif index.limitation:
        cause = index.limitation.removesuffix(" Run `compile-wiki doctor`.")
        advice = "Check `chroma_url`" if project.settings.chroma_url else "Reinstall compile-wiki"
        yield Finding("fault", f"{cause} {advice}, or delete the model and run `doctor --download`.")
    elif was_used:
        yield Finding("ok", "The embedding model runs, and Chroma answers.")
    else:
        yield Finding("ok", "The embedding model runs.")


def _templates(project: Project) -> Iterator[Finding]:
    publish.check_templates(project)
    yield Finding("ok", "No prompt or template is broken.")


def _spool(project: Project) -> Iterator[Finding]:
    waiting = spool.waiting(str(project.home))
    if waiting and time.time() - spool.queued_at(waiting[0]) > STUCK_SECONDS:
        raise CompileWikiError(
            f"Work has lain in {project.home / 'spool'} for over an hour. Mend the other faults, if any, "
            f"and start a session. If it stays, see {project.home / 'logs'}."
        )
    yield Finding("ok", "Nothing is stuck.")


def _logs(project: Project) -> Iterator[Finding]:
    for name, who in (("crashes.log", "The worker"), ("hooks.log", "A hook")):
        log = project.home / "logs" / name
        is_recent = log.exists() and time.time() - log.stat().st_mtime < RECENT_SECONDS
        if is_recent and (line := _last_line(log.read_bytes())):
            yield Finding("warning", f"{who} reported: {line}. See {log}, and delete it once that is mended.")


CHECKS: tuple[tuple[str, Callable[[Project], Iterator[Finding]]], ...] = (
    ("project", _state),
    ("hooks", _hooks),
    ("hooks", switched_off_hooks),
    ("hooks", _untrusted_hooks),
    ("guards", _guards),
    ("client", clients),
    ("worker", _worker),
    ("git", _git),
    ("store", _store),
    ("secrets", _secrets),
    ("provider", provider),
    ("index", _index),
    ("templates", _templates),
    ("spool", _spool),
    ("logs", _logs),
)
