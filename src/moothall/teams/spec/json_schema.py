"""The JSON Schema of a team file, for editors.

It knows every key and its type, but not how keys fit together. So a file can pass it and still be
refused.
"""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from moothall.config.entries import SYMBOL
from moothall.teams.spec.team_spec import TeamSpec


def team_schema() -> JsonSchemaValue:
    """Return the schema in draft 7, which editors know best."""
    schema = schema_as_written(TeamSpec)
    definitions = schema.pop("definitions")
    definitions["Member"]["anyOf"].append({"$ref": "#"})  # a member can be a whole team
    return schema | {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A Moothall team file",
        "required": ["agents"],  # the team's name may be the file's
        "definitions": definitions,
    }


def schema_as_written(kind: type[BaseModel]) -> JsonSchemaValue:
    """Return the schema of one part of a team file."""
    schema = kind.model_json_schema(
        ref_template="#/definitions/{model}", schema_generator=_AsWrittenInYaml
    )
    return {"definitions": schema.pop("$defs", {})} | schema


class _AsWrittenInYaml(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """Allow a number too, since YAML reads `contains: 42` as one."""
        return super().str_schema(schema) | {"type": ["string", "number"]}

    def callable_schema(self, schema: core_schema.CallableSchema) -> JsonSchemaValue:
        return dict(SYMBOL)

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """Show a default only if it is a number, a switch or some text."""
        default = schema.get("default")
        if isinstance(default, str | int | float) and default != "":
            return super().default_schema(schema)
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False
