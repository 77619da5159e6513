"""A reply's schema as providers get it, and the check of a reply against it."""

import json
from typing import TYPE_CHECKING, Any

from compile_wiki.llm.request import Reply

if TYPE_CHECKING:  # Here and below, pydantic is imported late: a run that sends nothing does not need it.
    from pydantic import BaseModel


def schema_json(schema: "type[BaseModel]") -> str:
    from pydantic.json_schema import GenerateJsonSchema

    class AllRequired(GenerateJsonSchema):
        """Groq's strict mode forbids optional fields, and Anthropic's caps their number."""

        def field_is_required(self, field: Any, total: bool) -> bool:
            return True

        def field_title_should_be_set(self, schema: Any) -> bool:
            return False

        def default_schema(self, schema: Any) -> dict[str, Any]:
            return self.generate_inner(schema["schema"])

    return json.dumps(schema.model_json_schema(schema_generator=AllRequired), separators=(",", ":"))


def parse_reply(schema: type[Reply], text: str) -> Reply | None:
    try:
        reply = schema.model_validate_json(text)
    except (ValueError, TypeError, AttributeError):  # The last two from validators that meet odd JSON.
        return None
    # Where every field has a default, an object of some other shape would pass as "nothing found".
    return reply if reply.model_fields_set or not json.loads(text) else None
