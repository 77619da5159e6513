"""The judge's reply."""

from typing import Literal

from pydantic import BaseModel, OnErrorOmit


class Verdict(BaseModel):
    number: int
    relation: Literal["same", "refines", "supersedes", "distinct"]


class Verdicts(BaseModel):
    verdicts: list[OnErrorOmit[Verdict]] = []
