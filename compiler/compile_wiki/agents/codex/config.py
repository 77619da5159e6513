"""Codex's `config.toml`: our MCP server's entry, and which hooks the user has approved."""

import hashlib
import json
import tomllib
from pathlib import Path

from compile_wiki.agents.agent import MCP_NAME
from compile_wiki.agents.codex.folders import codex_home
from compile_wiki.agents.settings import Json
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import make_private, read_text, saved_like, write_bytes
from compile_wiki.hook.switches import OFF_VARIABLE


def path() -> Path:
    return codex_home() / "config.toml"


def table(*names: str) -> Json:
    """Empty if it is not set."""
    try:
        found = tomllib.loads(read_text(path())) if path().exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise CompileWikiError(
            f"{path()} is not valid TOML ({error}). It was left untouched. Mend it, then try again."
        ) from None
    for name in names:
        found = found[name] if isinstance(found.get(name), dict) else {}
    return found


def set_server(command: list[str] | None) -> bool:
    """Write our entry, or remove it if `command` is None. Return whether the file changed."""
    import tomlkit  # Late: only `init` and `uninstall` need it.

    present = table("mcp_servers", MCP_NAME)
    wanted = _server(command, present) if command else {}
    if {name: present[name] for name in ("command", "args", "env_vars") if name in present} == wanted:
        return False
    before = read_text(path()) if path().exists() else ""
    document = tomlkit.parse(before)
    servers = document.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
    if not isinstance(servers, dict):
        raise CompileWikiError(f"`mcp_servers` in {path()} must be a table. Mend it, then try again.")
    if not command:
        del servers[MCP_NAME]
    elif present:
        servers[MCP_NAME].update(wanted)  # The user may have added to it, such as to approve a tool.
    else:
        servers[MCP_NAME] = wanted
    text = tomlkit.dumps(document).rstrip("\r\n")
    if text or path().is_symlink():
        make_private(path().parent)
        write_bytes(path(), saved_like(path(), f"{text}\n").encode())
    else:
        path().unlink()
    return True


def _server(command: list[str], present: Json) -> Json:
    """Codex gives a server only the listed variables, and ours must know of a session that is kept out."""
    passed = present["env_vars"] if isinstance(present.get("env_vars"), list) else []
    if OFF_VARIABLE not in passed:
        passed = [*passed, OFF_VARIABLE]
    return {"command": command[0], "args": command[1:], "env_vars": passed}


def state_of(hooks_file: Path, event: str, group: int, place: int) -> Json:
    """What the user decided about the hook at this position: `trusted_hash`, and perhaps `enabled`."""
    position = f"{_snake_case(event)}:{group}:{place}"
    resolved = hooks_file.parent.resolve() / hooks_file.name
    state = table("hooks", "state", f"{resolved}:{position}")
    return state or table("hooks", "state", f"{hooks_file}:{position}")


def hash_of(event: str, matcher: str, hook: Json) -> str:
    """What `trusted_hash` is while the hook is as the user approved it. We only ever compare it."""
    identity: Json = {"event_name": _snake_case(event), "hooks": [{"async": False} | hook]}
    if matcher:
        identity["matcher"] = matcher
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _snake_case(event: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in event).lstrip("_")
