import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
IN_CI = bool(os.environ.get("CI"))


def require(available, reason):
    """Skip for want of something optional, except in CI, which must run everything."""
    if not available:
        (pytest.fail if IN_CI else pytest.skip)(reason)
