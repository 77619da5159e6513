"""Failures that we expect. Each message names the cause and the cure, and is shown with no traceback."""


class CompileWikiError(Exception):
    exit_status = 1


class UsageError(CompileWikiError):
    exit_status = 2


class ProviderError(CompileWikiError):
    """The provider cannot be used for now, so no other request is worth sending."""


class MustWait(ProviderError):
    """A budget or a rate limit is used up until `retry_at`, in seconds since the epoch."""

    exit_status = 3

    def __init__(self, message: str, retry_at: float) -> None:
        super().__init__(message)
        self.retry_at = retry_at


class BadReply(CompileWikiError):
    """The model refused this one request or broke its schema. Other requests may still work."""


class TooLarge(BadReply):
    """The request was over the provider's limit, or the reply was cut off. A smaller one may work."""
