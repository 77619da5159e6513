"""`doctor`."""

from typing import Annotated

import typer

from compile_wiki.cli.common import JsonOption, ProjectOption, say, say_json
from compile_wiki.cli.setup import download_model, saved_project
from compile_wiki.core.errors import CompileWikiError

COLOURS = {"warning": "yellow", "fault": "red"}


def doctor(
    download: Annotated[bool, typer.Option("--download", help="Fetch the embedding model.")] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the hooks and check all that they depend on. No provider is called."""
    from compile_wiki.core.project import root_of
    from compile_wiki.install import checks

    if folder:
        root_of(folder)  # Wrong usage is not a finding.
    try:
        project = saved_project(folder)
    except CompileWikiError as error:
        findings = [{"check": "settings", "level": "fault", "message": str(error)}]
    else:
        if download:
            download_model(project)
        findings = [{"check": name, **vars(finding)} for name, finding in checks.run_all(project)]
    is_sound = all(finding["level"] != "fault" for finding in findings)
    if as_json:
        say_json({"ok": is_sound, "findings": findings})
    else:
        for finding in findings:
            say("{level:<8}{check:<11}{message}".format(**finding), fg=COLOURS.get(finding["level"]))
    if not is_sound:
        raise typer.Exit(1)
