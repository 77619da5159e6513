"""What the Claude Code plugin needs in our home: a quick way to this install, and projects that are on."""

import shlex
import sys
from pathlib import Path
from typing import Any

from compile_wiki.agents import AGENTS, hooks
from compile_wiki.core import config
from compile_wiki.core.files import PACKAGE, make_private, read_text, write_text
from compile_wiki.core.project import Project
from compile_wiki.hook import EVENTS, GUARD_EVENT, GUARDS_FILE, PLUGIN_VARIABLE
from compile_wiki.hook.switches import CONFIG
from compile_wiki.install.choices import Choices

AGENT = AGENTS[0]
TOLD = "plugin.told"  # The plugin leaves this once it has said that the program is missing.
SCRIPT = """\
# compile-wiki wrote this for its Claude Code plugin, whose hooks run it with an event.
# Going through the `compile-wiki` command instead would make each of them several times slower.
[ -x {python} ] && [ -f {this_module} ] && [ -f {config} ] || return 0
case $1 in
UserPromptExpansion)
    exec {python} -I -m compile_wiki plugin --answer --home {home} ;;
{guard_event})
    for guards in {home}/user/{guards} {home}/projects/*/{guards}; do
        [ -e "$guards" ] && exec {hook} "$1"
    done ;;
{events})
    {variable}=1 exec {hook} "$1" ;;
esac
command -p cat >/dev/null
exit 0
"""


def script_path(home: Path) -> Path:
    """`plugin/hooks/run.sh` relies on this name."""
    return home / "plugin.sh"


def _script(home: Path) -> str:
    paths = {"python": sys.executable, "this_module": PACKAGE / "install/plugin.py"}
    paths |= {"home": home, "config": home / CONFIG}
    return SCRIPT.format(
        **{name: shlex.quote(str(path)) for name, path in paths.items()},
        hook=shlex.join(hooks.launcher(home)),
        events=" | ".join(EVENTS),
        guard_event=GUARD_EVENT,
        guards=GUARDS_FILE.format(GUARD_EVENT),
        variable=PLUGIN_VARIABLE,
    )


def connect(home: Path) -> None:
    """Make this install the one that the plugin runs."""
    if not (make_private(home) / CONFIG).exists():
        config.save(home, {})
    write_text(script_path(home), _script(home))
    (home / TOLD).unlink(missing_ok=True)


def is_current(home: Path) -> bool:
    return read_text(script_path(home)) == _script(home)


def hook_command(home: Path, event: str) -> list[str]:
    """For `doctor`: a command that does what the plugin's hook does."""
    return ["sh", "-c", '. "$0"', str(script_path(home)), event]


def turn_on(project: Project) -> None:
    """Turn on a project that the user has not decided on, unless they choose their projects with `init`."""
    choices = Choices(project.home, project.root)
    if "enabled" in choices.shared | choices.own or project.is_excluded or AGENT in hooks.installed():
        return
    values: dict[str, bool | str] = {"enabled": True}
    if _names_a_model(choices.own):
        values["enabled"] = False  # It was set up once and uninstalled. Only `init` starts to send again.
    elif _names_a_model(choices.shared):
        values |= {"provider": "offline", "judge_provider": ""}  # That was chosen for other projects.
    config.save(project.home, values, project.root)


def _names_a_model(settings: dict[str, Any]) -> bool:
    return any(settings.get(name, "") not in ("", "offline") for name in ("provider", "judge_provider"))


def keep_off(project: Project, *, all_projects: bool) -> list[str]:
    """For `uninstall`. Without `enabled = false`, the plugin would turn the project on again."""
    if not AGENT.has_plugin():
        return []
    config.save(project.home, {"enabled": False}, None if all_projects else project.root)
    return ["The Claude Code plugin stays. `claude plugin uninstall compile-wiki@compile-wiki` removes it."]
