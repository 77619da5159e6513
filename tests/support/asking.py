"""A schema and a request for the tests of providers."""

from typing import Literal

from pydantic import BaseModel, Field, field_validator

from compile_wiki.llm.request import Request


class Link(BaseModel):
    kind: Literal["depends_on", "led_to"] = "depends_on"
    target: str = ""


class Note(BaseModel):
    title: str = Field(description="A few words.", max_length=200)
    kind: Literal["rule", "fact"] = "fact"
    importance: int = Field(3, ge=1, le=5)
    why: str | None = None
    links: tuple[Link, ...] = ()


class Notes(BaseModel):
    notes: list[Note] = []

    @field_validator("notes", mode="before")
    @classmethod
    def drop_untitled(cls, items):
        return [item for item in items if "title" in item]


GOOD = {"notes": [{"title": "Use pnpm"}]}
EXPECTED = Notes.model_validate(GOOD)


def request(text="We use pnpm here."):
    return Request("extract", "Take notes.", text, Notes)


def worst_cost(model):
    """What the budget reserves for one attempt at `request()`."""
    return model._estimate(request(), model._settings.reply_tokens).cost
