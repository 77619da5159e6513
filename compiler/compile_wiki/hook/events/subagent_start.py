"""SubagentStart: the rules, since a subagent does not see the context that its session started with."""

from compile_wiki.hook.events import Call
from compile_wiki.hook.shared.deliveries import deliver
from compile_wiki.hook.shared.snapshot import snapshots
from compile_wiki.hook.shared.team import current_view

HEADING = "The user's rules for this project:"


def handle(call: Call) -> tuple[str, str]:
    own, profile = snapshots(call.home, call.project)
    entries = profile.entries() + own.entries()
    if team := current_view(call):
        entries += team.data["entries"]
    return deliver(call, HEADING, [entry for entry in entries if entry["rule"]], most=99), ""
