"""`mcp`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from compile_wiki.cli.common import ProjectOption


def mcp(folder: ProjectOption = None, home: Annotated[Path | None, typer.Option(hidden=True)] = None) -> None:
    """Serve the memory over MCP on stdio. `init` registers this."""
    from mcp.server import MCPServer

    from compile_wiki import environment, mcp_server
    from compile_wiki.config import default_home
    from compile_wiki.hook.switches import is_off

    folder = (folder or Path(os.environ.get("CLAUDE_PROJECT_DIR") or ".")).absolute()
    home = home or default_home()
    if is_off():
        MCPServer("compile-wiki").run()  # A session that is kept out gets no tools.
        return
    environment.restore(home)
    mcp_server.build(folder, home).run()
