"""The operations that a model may ask for, in `lint --fix`, in reflection and in sorting by subject."""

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


class Move(BaseModel):
    topic: str
    ids: list[str]


class Subjects(BaseModel):
    moves: list[OnErrorOmit[Move]]


class Reflected(BaseModel):
    operations: list[OnErrorOmit[Reflecting]]
