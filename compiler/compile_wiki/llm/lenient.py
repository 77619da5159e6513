"""Keep the good items of a reply in which a model got some wrong."""

from typing import Any

from pydantic import BaseModel, ValidationError


def valid_items(schema: type[BaseModel], items: Any) -> Any:
    """The items that fit the schema. What is not a list is left for pydantic to refuse."""
    if not isinstance(items, list):
        return items
    kept = []
    for item in items:
        try:
            kept.append(schema.model_validate(item))
        except ValidationError:
            continue
    return kept
