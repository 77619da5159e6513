"""`mcp`."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from compile_wiki.cli.common import ProjectOption

if TYPE_CHECKING:
    from mcp.server import MCPServer


def mcp(folder: ProjectOption = None, home: Annotated[Path | None, typer.Option(hidden=True)] = None) -> None:
    """Serve the memory over MCP on stdio. `init` registers this."""
    with redirect_stdout(sys.stderr):  # A library that prints on import must not break the protocol.
        server = _server(folder, home)
    server.run()


def _server(folder: Path | None, home: Path | None) -> "MCPServer":
    from mcp.server import MCPServer

    from compile_wiki import mcp_server
    from compile_wiki.core import environment
    from compile_wiki.core.config import default_home
    from compile_wiki.hook.shared.switches import is_off

    folder = (folder or Path(os.environ.get("CLAUDE_PROJECT_DIR") or ".")).absolute()
    home = home or default_home()
    if is_off():
        return MCPServer("compile-wiki")  # A session that is kept out gets no tools.
    environment.restore(home)
    return mcp_server.build(folder, home)
