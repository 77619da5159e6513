"""`pause` and `resume`."""

from compile_wiki.actions.projects import saved_project
from compile_wiki.cli.options import ProjectOption
from compile_wiki.cli.terminal import say, warn
from compile_wiki.core import pauses
from compile_wiki.install.choices import Choices


def pause(folder: ProjectOption = None) -> None:
    project = saved_project(folder)
    pauses.begin(project)
    Choices(project.home, project.root).switch("paused", True)
    say(f"Paused {project.root}. Nothing that is said until `compile-wiki resume` will be learned.")


def resume(folder: ProjectOption = None) -> None:
    project = saved_project(folder)
    project.refuse_if_excluded()
    Choices(project.home, project.root).switch("paused", False)
    pauses.spans(saved_project(folder))  # This notes the end, before another setting can change.
    say(f"Resumed {project.root}.")
    if not project.settings.enabled:
        warn("It is still off. `compile-wiki init` turns it on.")
