"""`mcp`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from compile_wiki.cli.options import ProjectOption


def mcp(folder: ProjectOption = None, home: Annotated[Path | None, typer.Option(hidden=True)] = None) -> None:
    with redirect_stdout(sys.stderr):  # A library that prints on import must not break the protocol.
        from compile_wiki import mcp_server

        server = mcp_server.for_session(folder, home)
    server.run()
