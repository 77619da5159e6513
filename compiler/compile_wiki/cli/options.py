"""The options and arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

ProjectOption = Annotated[
    Path | None, typer.Option("--project", metavar="DIR", help="The project. Default: the current one.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
ProviderOption = Annotated[
    str | None,
    typer.Option("--provider", metavar="P", help="offline, anthropic, groq, claude-cli or openai."),
]
ModelOption = Annotated[str | None, typer.Option("--model", metavar="M", help="The provider's model.")]
IdArgument = Annotated[str, typer.Argument(metavar="ID", help="A learning's id, as `list` shows it.")]
GlobalOption = Annotated[bool, typer.Option("--global", help="Your profile, and not the project.")]
AllProjectsOption = Annotated[bool, typer.Option("--all-projects", help="Every project, not just this one.")]
