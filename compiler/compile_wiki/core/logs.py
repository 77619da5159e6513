"""The log: calls, costs and failures, and never a transcript's words."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path

from compile_wiki.core.files import make_private
from compile_wiki.hook.spool import open_log

FILE = "compile-wiki.log"


@contextmanager
def logging_to(home: Path) -> Iterator[None]:
    logger = logging.getLogger("compile_wiki")
    if logger.handlers:
        yield
        return
    with TextIOWrapper(open_log(str(make_private(home)), FILE), "utf-8", "replace") as file:
        handler = logging.StreamHandler(file)
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        try:
            yield
        finally:
            logger.removeHandler(handler)
