"""The operations that a model may ask for, in `lint --fix` and in reflection."""

from typing import Any, Literal

from pydantic import BaseModel, OnErrorOmit, field_validator


class _Operation(BaseModel):
    type: str
    ids: list[str]
    statement: str = ""
    why: str = ""
    fix: str = ""
    topic: str = ""

    @field_validator("statement", "why", "fix", "topic", mode="before")
    @classmethod
    def _null_is_empty(cls, value: Any) -> Any:
        return value or ""


class Tidying(_Operation):
    type: Literal["merge", "summarise", "move"]


class Reflecting(_Operation):
    type: Literal["generalise", "confirm", "merge", "amend", "expire"]


Operation = Tidying | Reflecting


class Reply(BaseModel):
    operations: list[Tidying]


class Reflected(BaseModel):
    operations: list[OnErrorOmit[Reflecting]]
