"""Guards: check a tool call or the end of a turn, and follow the changes that `before` guards wait on.

Publishing leaves a file for each event that a guard needs, so an event that none needs costs nothing.
It holds `guards`, each with the `rule` that the agent is told.
"""

import os
import sys

from compile_wiki.hook import GUARD_EVENT, Json, spool
from compile_wiki.hook.events import Call
from compile_wiki.hook.guards.match import ToolCall, breach, unchecked
from compile_wiki.hook.identity import branch_of, checkout_of, folder_of, project_of, real_path
from compile_wiki.hook.shared.fast_json import parse_object
from compile_wiki.hook.switches import TRIAL_FIRED, is_trial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from compile_wiki.hook.guards.session import GuardedSession

MOST_TOLD = 5
MOST_READ = 2**20
BROKEN = "the guards could not be checked, so nothing was stopped. Run `compile-wiki doctor`."
ADVICE = {
    "remind": "If the rule does not apply here, you may try the same again.",
    "ask": "It needs the user's consent.",
    "deny": "Follow the rule. Do not reach the same end another way; if you see no choice, ask the user.",
    "stop": "Do that now, or tell the user why you did not.",
}


def run(call: Call, event: str, files: list[str]) -> str:
    """What the hook prints. Whatever goes wrong, the agent goes on."""
    try:
        guards = [guard for path in files for guard in _read(path)]
        if event == GUARD_EVENT:
            return _before_tool(call, guards)
        if event == "Stop":
            return _at_stop(call, guards)
        _follow_changes(call, guards, passed=event == "PostToolUse")
        return ""
    except Exception as error:
        spool.log_error(call.home, f"{event} guards", error)
        return call.payload.answer(event, "", _report_once(call)) if event in (GUARD_EVENT, "Stop") else ""


def _read(path: str) -> list[Json]:
    with open(path, "rb") as file:
        return list(parse_object(file.read())["guards"])


def _report_once(call: Call) -> str:
    """The worker is woken too, since publishing writes a damaged file anew."""
    session = _session(call)
    if "broken" in session.fired():
        return ""
    session.note_fired(["broken"])
    spool.queue(call.home, "SessionStart", call.project)
    return BROKEN


def _before_tool(call: Call, guards: list[Json]) -> str:
    tool, root = _tool_call(call, with_old_text=any(guard["kind"] == "content" for guard in guards))
    if is_trial():  # `doctor` tries every guard, whichever branch is checked out.
        guards = [guard | {"branch": ""} for guard in guards]
    breaches = [(guard, found) for guard in guards if (found := breach(guard, tool, root))]
    for guard in guards:
        if guard.get("pattern") in tool.slow_patterns:
            spool.log_error(call.home, f"guard {guard['id']}", TimeoutError("its pattern took too long"))
    if any(guard["kind"] == "before" for guard, _ in breaches):
        files = _session(call).unchecked_files()
        breaches = [
            (guard, found)
            for guard, found in breaches
            if guard["kind"] != "before" or unchecked(guard, _change(files, guard, root), root, tool)
        ]
    if not call.payload.can_ask:
        breaches = [(_reminding(guard), found) for guard, found in breaches]
    breaches = _fire(call, breaches)
    if not breaches:
        return ""
    modes = {guard["mode"] for guard, _ in breaches}
    # Asking comes before reminding: the agent is told every rule either way.
    mode = next(mode for mode in ("deny", "ask", "remind") if mode in modes)
    breaches.sort(key=lambda pair: pair[0]["mode"] != mode)
    return call.payload.refusal(GUARD_EVENT, _reason(breaches, mode), ask=mode == "ask")


def _reminding(guard: Json) -> Json:
    return guard | {"mode": "remind"} if guard["mode"] == "ask" else guard


def _at_stop(call: Call, guards: list[Json]) -> str:
    """A guard speaks once of a change, and never in the turn that a hook has prolonged."""
    if call.payload.is_prolonged:
        return ""
    session = _session(call)
    files = session.unchecked_files()
    breaches = [(guard, f"a change to {files[guard['id']]}") for guard in guards if files.get(guard["id"])]
    session.note_unchecked({guard["id"]: "" for guard, _ in breaches})
    breaches = _fire(call, breaches)
    return call.payload.refusal("Stop", _reason(breaches, "stop")) if breaches else ""


def _follow_changes(call: Call, guards: list[Json], *, passed: bool) -> None:
    tool, root = _tool_call(call, with_old_text=False)
    if not tool.command and not (tool.writes and passed):
        return
    tool.passed = passed and call.payload.has_finished()
    session = _session(call)
    files, news = session.unchecked_files(), {}
    for guard in guards:
        file = unchecked(guard | {"before": "stop"}, [*_change(files, guard, root), tool], root)
        if bool(file) != bool(files.get(guard["id"])):
            news[guard["id"]] = file
    session.note_unchecked(news)


def _change(files: dict[str, str], guard: Json, root: str) -> list[ToolCall]:
    """The one change that stands for all the earlier calls. Commands are not kept: they can hold secrets."""
    file = files.get(guard["id"])
    return [ToolCall(cwd=root, writes=[(os.path.join(root, file), "", "changed")])] if file else []


def _fire(call: Call, breaches: list[tuple[Json, str]]) -> list[tuple[Json, str]]:
    """Count the breaches, and return those that the agent must hear of."""
    if not breaches:
        return []
    session = _session(call)
    fired = session.fired()
    breaches = [pair for pair in breaches if pair[0]["mode"] != "remind" or pair[0]["id"] not in fired]
    ids = [guard["id"] for guard, _ in breaches]
    if is_trial():
        print(TRIAL_FIRED, *ids, file=sys.stderr)
    try:
        session.note_fired(ids)
    except OSError as error:
        spool.log_error(call.home, "guards", error)
        # A reminder that cannot be recorded would refuse every try.
        breaches = [pair for pair in breaches if pair[0]["mode"] != "remind"]
    return [pair for pair in breaches if pair[0]["mode"] != "watch"]


def _reason(breaches: list[tuple[Json, str]], advice: str) -> str:
    lines = ["A compile-wiki guard found that this breaks a rule of the user's."]
    for guard, found in breaches[:MOST_TOLD]:
        lines += [guard["rule"], f"  Guard {guard['id']} fires on {guard['fires_on']}. Found: {found[:200]}"]
    return "\n".join([*lines, ADVICE[advice]])


def _tool_call(call: Call, *, with_old_text: bool) -> tuple[ToolCall, str]:
    """The call, and the root that globs start from: that of the project's checkout which it works in."""
    payload = call.payload
    if payload.is_from_shell:
        place = real_path(payload.cwd())
        tool = ToolCall(payload.command(), place, branch_of=branch_of)
    else:
        writes = []
        for file, old, new in payload.writes():
            path = real_path(os.path.join(payload.cwd(), file))
            whole = _text_of(path) if with_old_text and payload.replaces_whole_file() else ""
            writes.append((path, old or whole, new))
        place = writes[0][0] if writes else call.folder
        tool = ToolCall("", payload.cwd(), writes, branch_of=branch_of)
    checkout = checkout_of(place)
    if checkout and (checkout == call.project or project_of(checkout) == call.project):
        return tool, checkout
    return tool, checkout_of(call.folder) or call.project


def _text_of(path: str) -> str:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with open(path, "rb") as file:
        return file.read(MOST_READ).decode(errors="replace")


def _session(call: Call) -> "GuardedSession":
    from compile_wiki.hook.guards.session import GuardedSession  # Late: most calls breach nothing.

    return GuardedSession(folder_of(call.home, call.project), call.payload.session, call.payload.agent)
