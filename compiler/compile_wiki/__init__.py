"""A memory for Claude Code that people can review. The names in `__all__` are the whole public API."""

__all__ = ["CompileWikiError", "learnings", "remember", "run"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from compile_wiki.api import CompileWikiError, learnings, remember, run


def __getattr__(name: str) -> object:
    """Every hook imports this package, so it loads nothing until it is asked."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from compile_wiki import api

    return getattr(api, name)
