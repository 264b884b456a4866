"""The `json_schema` check, and the check of a team's `output` type."""

import json
import sys
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field, TypeAdapter, ValidationError, ValidationInfo, field_validator

from moothall.checks.check import Check
from moothall.config.paths import base_folder
from moothall.config.yaml_file import YamlFile
from moothall.formats.text import last_line
from moothall.parsing import json_reply
from moothall.parsing.json_reply import extract_json
from moothall.parsing.json_schema import validate_schema
from moothall.protocol.values import canonical_json
from moothall.protocol.work.terms import JsonSchemaTerms
from moothall.protocol.work.verdicts import Verdict
from moothall.runtime.work import Draft, Work
from moothall.sandbox.program import Limits, Program
from moothall.sandbox.run import run_program

_LIMITS = Limits(seconds=10)


class JsonSchema(Check):
    """The draft's data, or else the JSON in its text, fits a schema."""

    key: ClassVar[str] = "json_schema"
    takes_a_mapping: ClassVar[bool] = True
    shape: Any = Field(alias="schema", kw_only=False)  # BaseModel has a method named schema
    """The schema, or a file that holds it."""

    @field_validator("shape")
    @classmethod
    def _load_schema(cls, schema: Any, info: ValidationInfo) -> Any:
        if isinstance(schema, str | Path):
            schema = YamlFile(base_folder(info) / schema).data
        return validate_schema(schema)

    def terms(self) -> JsonSchemaTerms:
        return JsonSchemaTerms(check="json_schema", shape=self.shape)

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        # In a process of its own, because a pattern or a reference can take for ever.
        path = list(map(str, sys.path))
        code = f"import sys; sys.path[:] = {path!r}; from {json_reply.__name__} import main; main()"
        stdin = canonical_json([draft.text, draft.data, self.shape])
        program = Program((sys.executable, "-P", "-c", code), stdin=stdin, limits=_LIMITS)
        result = await run_program(program, "none")
        if result.exceeded_limit or result.code:
            cause = result.exceeded_limit or last_line(result.output)
            reason = f"The schema could not be applied ({cause:.200}). Correct it."
            return Verdict("inconclusive", reason)
        problem = json.loads(last_line(result.output))
        if problem is None:
            return Verdict("pass")
        return Verdict("reject", f"The draft does not fit the schema: {problem:.500}.")


class Output(Check):
    """The draft's data is a valid value of the team's `output` type."""

    key: ClassVar[str] = "output"
    adapter: TypeAdapter[Any] = Field(kw_only=False)

    def fingerprint(self) -> object:
        return self.adapter.json_schema()

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        try:
            if draft.data is None:
                extract_json(draft.text, self.adapter.json_schema())
            self.adapter.validate_json(json.dumps(draft.data))
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
            return Verdict("reject", f"The draft's data is not valid. {'; '.join(problems)}")
        except ValueError as error:
            return Verdict("reject", f"The draft does not fit the schema: {error!s:.500}.")
        return Verdict("pass")
