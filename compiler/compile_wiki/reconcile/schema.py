"""The judge's reply."""

from typing import Any, Literal

from pydantic import BaseModel, field_validator

from compile_wiki.llm.lenient import valid_items


class Verdict(BaseModel):
    number: int
    relation: Literal["same", "refines", "supersedes", "distinct"]


class Verdicts(BaseModel):
    verdicts: list[Verdict] = []

    @field_validator("verdicts", mode="before")
    @classmethod
    def _verdicts(cls, items: Any) -> Any:
        return valid_items(Verdict, items)
