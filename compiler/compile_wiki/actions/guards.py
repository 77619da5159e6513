"""Add, list, change and remove guards. Only a person changes one."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from compile_wiki.actions import curate
from compile_wiki.actions.query import all_guards, reading
from compile_wiki.agents import hooks
from compile_wiki.core.errors import CompileWikiError, UsageError
from compile_wiki.core.guard import MODES, check_of, make_guard
from compile_wiki.core.learning import Guard, Learning, looks_like_id
from compile_wiki.core.project import Project
from compile_wiki.core.text.redact import Redactor
from compile_wiki.store import open_store


def listed(project: Project) -> list[dict[str, Any]]:
    with reading(project.profile()), reading(project) as store:
        return all_guards(project, store)


def add(project: Project, rule: str, fields: Mapping[str, Any], by_agent: bool) -> str:
    """Turn a guard on, and return its id. `rule` is a learning's id, or else the text of a new one."""
    curate.require_a_person("add a guard", by_agent)
    command = _checked("", fields).get("command", "")
    if Redactor(project.settings.redact)(command) != command:
        raise UsageError("The guard was not added: its command seems to hold a secret. Leave that part out.")
    hooks.check_writable()
    id = _learning_named(project, rule.strip()) or curate.remember(project, rule, by_agent).id
    with _changing(project, id, accept=True) as learning:
        guard = _checked(learning.id, fields)
        for known in learning.guards:
            if check_of(known) == check_of(guard):
                guard["id"] = known["id"]
        learning.guards = [*(known for known in learning.guards if known["id"] != guard["id"]), guard]
    return str(guard["id"])


def set_mode(project: Project, id: str, mode: str, by_agent: bool) -> list[str]:
    """`id` is a guard's, or a learning's for all of its guards. Return the ids of the guards."""
    curate.require_a_person("change a guard", by_agent)
    rows = named(project, id)
    if mode not in MODES:
        raise UsageError(f"There is no mode {mode!r}. Choose from {', '.join(MODES)}.")
    ids = [row["id"] for row in rows]
    with _changing(project, rows[0]["learning"], accept=True) as learning:
        learning.guards = [
            guard | {"mode": mode} if guard["id"] in ids else guard for guard in learning.guards
        ]
    return ids


def remove(project: Project, id: str, by_agent: bool) -> list[dict[str, Any]]:
    """The learning stays. Return the guards as they were."""
    curate.require_a_person("remove a guard", by_agent)
    rows = named(project, id)
    ids = [row["id"] for row in rows]
    with _changing(project, rows[0]["learning"], accept=rows[0]["active"]) as learning:
        learning.guards = [guard for guard in learning.guards if guard["id"] not in ids]
    return rows


def _learning_named(project: Project, text: str) -> str:
    """The id of the learning that the text names, by its own id or by one from `repeats`. Otherwise ""."""
    if not looks_like_id(text):
        return ""
    for owner in (project, project.profile(), project.team()):
        with open_store(owner, create=False) as store:
            if store.learnings.get(text):
                return text
            remark = store.remarks.get(text)
        if remark and remark.learning:
            return remark.learning
        if remark:
            raise CompileWikiError(f"That repeat is no rule yet. Run `compile-wiki repeats --rule {text}`.")
    if text.isalpha():  # A word of eight letters, such as "nosecret", is a rule.
        return ""
    return text


def _checked(learning_id: str, fields: Mapping[str, Any]) -> Guard:
    try:
        return make_guard(learning_id, fields)
    except ValueError as error:
        raise UsageError(f"That cannot be a guard: {error}. See `compile-wiki guard add --help`.") from None


def named(project: Project, id: str) -> list[dict[str, Any]]:
    """The guard with this id, or all the guards of the learning with this id."""
    rows = [row for row in listed(project) if id.strip().lower() in (row["id"], row["learning"])]
    if not rows:
        raise CompileWikiError(f"There is no guard {id!r}. `compile-wiki guard list` shows the ids.")
    # If two learnings have a guard with this id, the active one is meant.
    first = max(rows, key=lambda row: row["active"])
    return [row for row in rows if row["learning"] == first["learning"]]


@contextmanager
def _changing(project: Project, id: str, *, accept: bool) -> Iterator[Learning]:
    """With `accept`, the learning becomes the user's own, as if they had kept it in a review."""
    owner = curate.owner_for_change(project, id, by_agent=False)
    with curate.open_curator(owner, by_agent=False) as curator:
        learning = curator.learnings.require(id)
        if accept and learning.status in ("retired", "superseded"):
            raise CompileWikiError(f"{id} is {learning.status}. `compile-wiki restore {id}` makes it active.")
        if accept:
            curator.restore(learning)
        yield learning
        curator.learnings.save(learning)
    hooks.follow_guards(project.home)
