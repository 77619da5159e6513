"""A handler for each event: `handle(call)` returns the context for the model and a notice for the user."""

from compile_wiki.hook import Json
from compile_wiki.hook.claude_code import Payload


class Call:
    """What a handler is given. `folder` is where the session was started, which may be a worktree."""

    def __init__(self, home: str, project: str, folder: str, settings: Json, payload: Payload) -> None:
        self.home, self.project, self.folder = home, project, folder
        self.settings, self.payload = settings, payload
