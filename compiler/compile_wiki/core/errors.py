"""Failures that we expect. Each message names the cause and the fix, and is shown with no traceback."""

_SQLITE_CIRCUMSTANCES = {3, 5, 6, 8, 10, 13, 14}  # PERM, BUSY, LOCKED, READONLY, IOERR, FULL, CANTOPEN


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


class ReplyTooLong(TooLarge):
    """The reply was cut off at `reply_tokens`."""


def explain(error: Exception) -> CompileWikiError | None:
    """The error as the user should see it, or None if it is a bug of ours."""
    if isinstance(error, CompileWikiError):
        return error
    if isinstance(error, OSError):
        place = f" ({error.filename})" if error.filename else ""
        cause = f"{error.strerror or error}{place}"
    elif getattr(error, "sqlite_errorcode", 0) & 0xFF in _SQLITE_CIRCUMSTANCES:
        cause = f"The store cannot be used: {error}"
    else:
        return None
    return CompileWikiError(f"{cause}. Check the path, its permissions and the free space, then try again.")
