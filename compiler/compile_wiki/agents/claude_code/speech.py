"""Tell a person's words from the machine text that arrives in the user's role."""

import re

from compile_wiki.hook.claude_code import COMMAND_PREFIX
from compile_wiki.sources.digest import REMEMBER
from compile_wiki.sources.fields import Record, mapping, string, text_of
from compile_wiki.sources.tags import OUR_TAG, without_blocks, without_ours

_WRAPPERS = re.compile(
    rf"<({OUR_TAG}|system[-_](?:reminder|instructions?|message)|ide_\w+|(?:local-)?command-[a-z]+"
    r"|bash-std(?:out|err)|[\w-]{0,40}-hook|(?:task|agent)-notification|scheduled-task|teammate-message|tick"
    r"|environment_context)"
    r"(?:\s[^<>]{0,500})?>"
)
_MACHINE = re.compile(
    r"""\[Request\ interrupted | Caveat:\ The\ messages\ below | This\ session\ is\ being\ continued
    | Base\ directory\ for\ this\ skill:
    | Unknown\ (?:skill|slash\ command):
    | \w+(?::\w+)?\ hook\ (?:feedback|error|success|blocking|additional) | Operation\ stopped\ by\ hook
    | Continue\ from\ where\ you\ left\ off\.$ | Warmup$ | Tool\ loaded\.$ | \{"task_id"
    | (?:Full\ transcript\ available\ at|Read\ the\ output\ file\ to\ retrieve\ the\ result):""",
    re.VERBOSE,
)
# What follows these commands is a setting or a note to the client, and is not said to the agent.
_CLIENT_COMMANDS = frozenset(
    """add-dir agents cd clear color compact config context copy cost effort exit export fast help hooks ide
    login logout mcp memory model output-style permissions plugin rename resume rewind status theme
    usage""".split()  # noqa: SIM905
)
_PLAN_START = re.compile(r"(?:^|(?<=[.!?] ))Implement the following plan:", re.MULTILINE)
_PLAN_END = re.compile(
    r"^If (?:you need specific details from before exiting plan mode|this plan can be broken down).*",
    re.MULTILINE,
)
_REASON = re.compile(r"the user said:\n|The user provided the following reason for the rejection:")
_REJECTED = ("The user doesn't want to ", "[Request interrupted")
_ANSWERED = ("User has answered your questions:", "Your questions have been answered:")


def is_persons(record: Record) -> bool:
    """Whether the client's own labels allow that a person wrote this prompt."""
    return not (
        record.get("isMeta")
        or record.get("isCompactSummary")
        or record.get("isVisibleInTranscriptOnly")
        or record.get("planContent")
        or record.get("promptSource") == "system"
        or record.get("commandMode", "prompt") != "prompt"
        or mapping(record.get("origin")).get("kind", "human") != "human"
    )


def is_prompt(record: Record) -> bool:
    """Whether a record in the user's role starts a turn: a person's words, or a slash command."""
    content = mapping(record.get("message")).get("content")
    if isinstance(content, list) and any(mapping(block).get("type") == "tool_result" for block in content):
        return False  # Words that come with a result were said as the person allowed the call.
    text = text_of(content)
    return bool(text) and record.get("isSidechain") is not True and is_persons(record) and any(typed(text))


def is_from_sdk(record: Record) -> bool:
    """Whether a program ran the client. `sdk-cli` is `claude -p`, which people run themselves."""
    entrypoint = string(record.get("entrypoint"))
    return entrypoint.startswith("sdk-") and entrypoint != "sdk-cli" and not record.get("origin")


def typed(prompt: str) -> tuple[str, str]:
    """A lead for the digest, and what the person typed in a prompt; no text if they typed none of it."""
    # Our own commands have done all that their arguments ask for. "Forget X" must not teach X.
    if prompt.lstrip().startswith(f"/{COMMAND_PREFIX}"):
        return "", ""
    if "<" in prompt:
        if prompt.lstrip().startswith("<scheduled-task"):
            return "", ""
        if prompt.lstrip().startswith("<command-"):
            name = _inside("command-name", prompt).lstrip("/")
            is_said = name not in _CLIENT_COMMANDS and not name.startswith(COMMAND_PREFIX)
            words = without_ours(_inside("command-args", prompt)) if is_said else ""
            return f"(/{name}) ", words
        prompt = without_blocks(_WRAPPERS, prompt)
    prompt = prompt.strip()
    if prompt.startswith("<user-memory-input>"):
        return REMEMBER, _inside("user-memory-input", prompt)
    if _MACHINE.match(prompt) or prompt.startswith("<bash-input>"):
        return "", ""
    return "", _split_at_plan(prompt)[1]


def handed_plan(record: Record, prompt: str) -> tuple[str, str]:
    """The plan that a prompt hands over, and the person's words around it. Both are empty without a plan."""
    known = string(record.get("planContent")).strip()
    if not known and not (is_persons(record) and _PLAN_START.search(prompt)):
        return "", ""
    prompt = without_blocks(_WRAPPERS, prompt).strip()
    plan, words = _split_at_plan(prompt, known)
    return (plan, words) if plan and not _MACHINE.match(prompt) else (known, "")


def _split_at_plan(prompt: str, known: str = "") -> tuple[str, str]:
    """If nothing shows where the plan ends, all the rest is the plan: it must not get the person's trust."""
    start = _PLAN_START.search(prompt)
    if not start:
        return "", prompt
    plan, after = prompt[start.end() :].strip(), ""
    if known and plan.startswith(known):
        plan, after = known, _PLAN_END.sub("", plan.removeprefix(known))
    elif ends := list(_PLAN_END.finditer(plan)):
        plan, after = plan[: ends[0].start()], plan[ends[-1].end() :]
    after = after.strip().removeprefix("User feedback on this plan:")
    return plan, f"{prompt[: start.start()].strip()}\n{after.strip()}".strip()


def approved_plan(record: Record, result: str) -> str:
    """The plan in a result of `ExitPlanMode`, with any edits that the person made before approving it."""
    if not result.startswith("User has approved"):
        return ""
    shown = without_blocks(_WRAPPERS, result).partition("\n## Approved Plan")[2].partition("\n")[2]
    return string(mapping(record.get("toolUseResult")).get("plan")) or shown


def shell_input(prompt: str) -> str:
    """The command, if the person ran one themselves."""
    return _inside("bash-input", prompt) if prompt.startswith("<bash-input>") else ""


def is_rejection(record: Record, result: str) -> bool:
    return result.startswith(_REJECTED) or record.get("toolDenialKind") == "user-rejected"


def rejection_reason(record: Record, result: str) -> str:
    reason = string(record.get("userFeedback"))
    if not reason and (found := _REASON.search(result)):
        reason = result[found.end() :].partition("\n\nNote: The user's next message")[0]
    _, reason = typed(reason)
    return "" if reason.startswith("The user wants to clarify") else reason


def answers(record: Record, result: str) -> list[tuple[str, str]]:
    """The agent's questions, each with the person's answer."""
    if not result.startswith(_ANSWERED):
        return []
    pairs = mapping(mapping(record.get("toolUseResult")).get("answers")).items()
    if found := [(question, answer) for question, answer in pairs if isinstance(answer, str)]:
        return found
    listed = without_blocks(_WRAPPERS, result).partition('"')[2].rpartition('"')[0]
    items = (item.partition('"="') for item in re.split(r'", "(?=[^"]*"=")', listed))
    return [(question, answer) for question, _, answer in items if answer]


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
