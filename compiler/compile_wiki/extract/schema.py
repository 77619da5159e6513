"""The reply to an extraction request. It bends where a small model slips, so one slip costs one item."""

from typing import Any, Literal

from pydantic import BaseModel, OnErrorOmit, TypeAdapter, ValidationError, field_validator

from compile_wiki.core.learning import Kind


class Relation(BaseModel):
    type: Literal["depends_on", "led_to"]
    target: str


class Item(BaseModel):
    quote: str
    kind: Kind
    statement: str
    fix: str = ""
    why: str = ""
    topic: str = ""
    files: list[str] = []
    relations: list[OnErrorOmit[Relation]] = []
    importance: int = 3

    @field_validator("fix", "why", "topic", mode="before")
    @classmethod
    def _null_is_empty(cls, value: Any) -> Any:
        return value or ""

    @field_validator("files", mode="before")
    @classmethod
    def _paths(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value or []

    @field_validator("relations", mode="before")
    @classmethod
    def _relations(cls, value: Any) -> Any:
        return value if isinstance(value, list) else []


class RemarkItem(BaseModel):
    quote: str
    statement: str


class Handoff(BaseModel):
    goal: str = ""
    state: str = ""
    next_steps: str = ""
    blockers: str = ""
    finished: bool = False

    @field_validator("goal", "state", "next_steps", "blockers", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return "; ".join(map(str, value)) if isinstance(value, list) else value or ""


_VALID_ITEMS = TypeAdapter(list[OnErrorOmit[Item]])


class Items(BaseModel):
    learnings: list[Item]

    @field_validator("learnings", mode="before")
    @classmethod
    def _learnings(cls, items: Any) -> Any:
        """A malformed item becomes a blank one, which grounding counts. All malformed is a bad reply."""
        if not isinstance(items, list):
            return items
        kept = _VALID_ITEMS.validate_python(items)
        if not kept:
            return items
        return kept + [Item(quote="", kind="fact", statement="")] * (len(items) - len(kept))


class Extraction(Items):
    remarks: list[OnErrorOmit[RemarkItem]] = []
    handoff: Handoff = Handoff()

    @field_validator("remarks", mode="before")
    @classmethod
    def _remarks(cls, value: Any) -> Any:
        return value if isinstance(value, list) else []

    @field_validator("handoff", mode="before")
    @classmethod
    def _handoff(cls, value: Any) -> Any:
        try:
            return Handoff.model_validate(value)
        except ValidationError:
            return Handoff()
