"""Read transcripts the way the compile does."""

from pathlib import Path

from compile_wiki.agents.claude_code.read import read_transcript
from compile_wiki.core.text.redact import Redactor
from support import REPOSITORY

ROOT = Path("/home/dev/shop-api")
CLIENT = REPOSITORY / "fixtures" / "client" / "transcripts"
REJECTED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\n"
)


def read(path, cursor=None, root=ROOT):
    return read_transcript(path, cursor or {}, Redactor(), root)


def said(digest):
    """The person's words, each after its lead."""
    return [line.lead + line.text for line in digest.lines if line.role == "user"]
