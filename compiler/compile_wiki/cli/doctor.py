"""`doctor`."""

from typing import Annotated

import typer

from compile_wiki.actions.projects import saved_project
from compile_wiki.cli.options import JsonOption, ProjectOption
from compile_wiki.cli.terminal import say, say_json, warn
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.project import Project, root_of
from compile_wiki.index import embeddings
from compile_wiki.install import checks

COLOURS = {"warning": "yellow", "fault": "red"}


def doctor(
    download: Annotated[bool, typer.Option("--download", help="Fetch the embedding model.")] = False,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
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


def download_model(project: Project) -> None:
    name = project.settings.embedding_model
    if name and not embeddings.model_folder(name):
        say(f"Downloading the embedding model {name} from huggingface.co.", err=True)
        try:
            embeddings.download(name)
        except CompileWikiError as error:
            warn(f"Warning: {error}")
