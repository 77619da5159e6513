"""`export`."""

from compile_wiki.actions.projects import current_project
from compile_wiki.actions.query import reading
from compile_wiki.cli.options import GlobalOption, ProjectOption
from compile_wiki.exchange.export import lines


def export(everywhere: GlobalOption = False, folder: ProjectOption = None) -> None:
    project = current_project(folder)
    project = project.profile() if everywhere else project
    with reading(project) as store:
        for line in lines(project, store):
            print(line)
