"""The MCP server. Each call opens the store anew, so it sees every compile and keeps no lock."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from compile_wiki.actions import curate
from compile_wiki.actions.query import owner_of, take_in_edits
from compile_wiki.actions.search import Filters, Found, known_around, search
from compile_wiki.agents.claude_code.environment import session_folder
from compile_wiki.core import environment
from compile_wiki.core.config import default_home
from compile_wiki.core.errors import CompileWikiError, explain
from compile_wiki.core.learning import Kind
from compile_wiki.core.project import Project
from compile_wiki.delivery import context
from compile_wiki.hook.shared.snapshot import MAX_CHARS, fitting, wrap
from compile_wiki.hook.switches import is_off

INSTRUCTIONS = (
    "Memory of earlier sessions on this project: rules, decisions, pitfalls and past fixes. Search it "
    "before you debug an error that may not be new, or ask the user what they may already have said."
)
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
WRITES = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)

Limit = Annotated[int, Field(ge=1, le=50)]


def for_session(folder: Path | None, home: Path | None) -> MCPServer:
    folder = (folder or session_folder()).absolute()
    home = home or default_home()
    if is_off():
        return MCPServer("compile-wiki")  # A session that is kept out gets no tools.
    environment.restore(home)
    server = MCPServer("compile-wiki", instructions=INSTRUCTIONS, log_level="WARNING")
    one_at_a_time = threading.Lock()

    @contextmanager
    def current() -> Iterator[Project]:
        try:
            with one_at_a_time:
                project = Project.at(folder, home)
                project.refuse_if_excluded()
                if project.settings.paused:
                    raise CompileWikiError("The user has paused the memory of this project.")
                take_in_edits(project)
                yield project
        except Exception as error:
            raise ToolError(str(explain(error) or f"compile-wiki hit a bug: {error!r}")) from error

    @server.tool(annotations=READS, structured_output=False)
    def search_memory(
        query: str, limit: Limit = 8, kind: Kind | None = None, topic: str = "", file: str = ""
    ) -> str:
        """Search what earlier sessions taught, and any indexed documents, by meaning and by exact name."""
        with current() as project:
            return _listed(search(project, query, limit=limit, filters=Filters(kind or "", topic, file)))

    @server.tool(annotations=READS, structured_output=False)
    def search_past_errors(query: str, limit: Limit = 5) -> str:
        """Find earlier failures like this error message, with what fixed them."""
        with current() as project:
            return _listed(search(project, query, limit=limit, types=["error"]))

    @server.tool(annotations=READS, structured_output=False)
    def related(subject: str) -> str:
        """What is known around a file, a component or a learning's id: errors, fixes, earlier decisions."""
        with current() as project:
            lines = known_around(project, subject).splitlines()
            return _wrapped("Latest first. What is superseded no longer holds.", lines)

    @server.tool(annotations=WRITES, structured_output=False)
    def remember(text: str, kind: Kind = "fact", topic: str = "") -> str:
        """Keep one short statement for later sessions. It is marked unconfirmed until the user reviews it."""
        with current() as project:
            learning = curate.remember(project, text, by_agent=True, kind=kind, topic=topic)
            if learning.status == "active":
                return f"Remembered as {learning.id}."
            return f"{learning.id} waits for the user's review: {learning.note}."

    @server.tool(annotations=WRITES, structured_output=False)
    def forget(id: str) -> str:
        """Remove a learning that has proved wrong. Removing one of the user's own waits for their review."""
        with current() as project:
            learning = curate.forget(owner_of(project, id), id, by_agent=True)
            if learning.status in ("active", "proposed"):
                return f"{learning.id} is the user's. It stays until they review your request."
            return f"Removed {learning.id}."

    return server


def _listed(found: Found) -> str:
    lines = []
    for result in found.results:
        if result.learning:
            lines.append(context.line(result.learning))
        elif result.type == "passage":
            lines.append(f"- [{result.id}] ({result.source}) {result.text}")
        else:
            lines.append(f"- [{result.id}] {result.text}")
    return _wrapped(f"Best first. {found.limitation}".strip() if lines else found.limitation, lines)


def _wrapped(heading: str, lines: list[str]) -> str:
    entries = fitting([{"line": context.as_text(line)} for line in lines], MAX_CHARS)
    return wrap(heading, entries or [{"line": "Nothing was found."}])
