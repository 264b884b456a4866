"""The reference of the Python API: signatures and docstrings, read from the source by griffe."""

import importlib
import inspect
import re
from dataclasses import dataclass
from functools import cache
from inspect import Parameter

import griffe
from pydantic import BaseModel

from moothall.runtime.shared_state import SharedState
from moothall.teams.run.options import RunOptions
from moothall.teams.run.stream import Stream
from moothall.tools.core.outcome import ToolOutcome
from references.markdown import table

INTRODUCTION = """Every public name, with its signature. [Python](../python.md) shows them in use, and the
[team file reference](team-file.md) explains the options of teams, agents, checks and tools. Whatever is not
listed here is internal, and may change in any release."""

MODULES = ("moothall", "moothall.checks", "moothall.tools", "moothall.evidence", "moothall.testing")

RETURNED = {"State": SharedState, "Stream": Stream, "Used": ToolOutcome, "RunOptions": RunOptions}
"""The classes that users meet, but never import."""

MEMBERS = {
    "Agent": "from_table",
    "Artifact": "name media_type size digest content has_content of read",
    "Assign": "tasks wait to",
    "Bid": "confidence",
    "Case": "goal id inputs files instruction data metadata replies expected score extra",
    "Completion": "text data artifacts",
    "Conclude": "text data artifacts task",
    "Decline": "reason",
    "Draft": "text data artifacts goal question inputs state instruction workspace",
    "EvalReport": """format team models cases repeats trials right wrong withheld unscored unfinished shares
        means usage scoring coordination paid seconds stopped problems comparison read require compared_with""",
    "Event": "room seq time kind actor audience body digest prev hash",
    "Invite": "agents text",
    "Mind": "work tools is_small think decide imitate arguments use note remember",
    "Result": """room status reason paused limit answer data artifacts assurance receipt models same_model
        unseen redacted attempts drafts verdicts usage usage_by tasks questions children""",
    "RunOptions": """inputs files workspace allow_test_changes instruction data metadata budget after key hub
        token""",
    "Say": "text to instruction",
    "State": "get set compare_and_set all",
    "Stream": "result",
    "Task": "text name after checks",
    "Team": "name load run run_sync stream resume mermaid",
    "Used": "tool arguments text failed files sources",
    "Verdict": "outcome reason evidence suggestion sandbox unseen model ran",
    "Vote": "option",
    "Wait": "tasks to",
    "Work": """kind instruction prompt data metadata goal room key attempt feedback history inputs artifacts
        workspace draft moves members tasks poll state team_state ask search""",
}
"""The attributes and methods that are public. To list one is to promise it for good."""

NEVER_CONSTRUCTED = {
    "Artifact",
    "EvalReport",
    "Event",
    "Mind",
    "MoothallError",
    "Result",
    "Work",
    *RETURNED,
}
LINE_LENGTH = 100


def public_objects():
    """Yield each public class and function with its name, and its public members' names."""
    for path in MODULES:
        module = importlib.import_module(path)
        for name in module.__all__:
            members = MEMBERS.get(name, "") if path == "moothall" else ""
            if callable(getattr(module, name)):
                yield f"{path}.{name}", getattr(module, name), members.split()
    for name, kind in RETURNED.items():
        yield name, kind, MEMBERS[name].split()


def is_called(path):
    return path.rpartition(".")[2] not in NEVER_CONSTRUCTED


def blocks():
    yield INTRODUCTION
    for path, value, members in public_objects():
        source = _package()[f"{value.__module__}.{value.__name__}".removeprefix("moothall.")]
        yield f"## {path}"
        if is_called(path):
            yield _signature(path.rpartition(".")[2], source, value)
        yield _docstring(source)

        found = [source.all_members[name] for name in members]
        attributes = [member for member in found if not member.is_function]
        rows = [[f"`{a.name}`", f"`{_type(a.annotation)}`", _docstring(a)] for a in attributes]
        yield table(["Attribute", "Type", "Meaning"], rows)
        for method in found:
            if method.is_function:
                yield f"### {value.__name__}.{method.name}"
                yield _signature(method.name, method, getattr(value, method.name))
                yield _docstring(method)


@cache
def _package():
    return griffe.load("moothall", allow_inspection=False)


def _docstring(source):
    return source.docstring.value if source.docstring else ""


def parameters_of(function):
    """Return the parameters that a class or a function takes from users."""
    if not hasattr(function, "__pydantic_fields__"):
        parameters = inspect.signature(function).parameters.values()
        return [each for each in parameters if each.name != "self"]
    # Pydantic's own signature does not say which fields are positional.
    is_model = issubclass(function, BaseModel)
    fields = {name: f for name, f in function.__pydantic_fields__.items() if name != "type"}
    parameters = [_parameter(name, field, is_model) for name, field in fields.items()]
    return sorted(parameters, key=lambda each: each.kind)


def _parameter(name, field, is_model):
    keyword_only = field.kw_only if isinstance(field.kw_only, bool) else is_model
    kind = Parameter.KEYWORD_ONLY if keyword_only else Parameter.POSITIONAL_OR_KEYWORD
    default = _Verbatim("...") if field.default_factory else field.default
    return Parameter(
        field.alias or name, kind, default=Parameter.empty if field.is_required() else default
    )


def _signature(name, source, function):
    """Return a block of code that shows how a class or a function is called."""
    parameters = [
        each.replace(annotation=_Verbatim(_declared_type(source, each.name)))
        for each in parameters_of(function)
    ]
    parts = [str(each).replace("<factory>", "...") for each in parameters]
    kinds = [each.kind for each in parameters]
    if Parameter.KEYWORD_ONLY in kinds and Parameter.VAR_POSITIONAL not in kinds:
        parts.insert(kinds.index(Parameter.KEYWORD_ONLY), "*")

    start = f"async {name}(" if "async" in source.labels else f"{name}("
    end = f") -> {_type(source.returns)}" if source.is_function else ")"
    text = start + ", ".join(parts) + end
    if len(text) > LINE_LENGTH:
        text = "\n".join([start, *(f"    {part}," for part in parts), end])
    return f"```py\n{text}\n```"


@dataclass(frozen=True, repr=False)
class _Verbatim:
    """Text that a signature shows without quotation marks."""

    text: str

    def __repr__(self):
        return self.text


def _declared_type(source, parameter):
    if parameter in source.parameters:
        return _type(source.parameters[parameter].annotation)
    field = source.all_members.get(parameter)  # there is none if the parameter is an alias
    return _type(field.annotation) if field else "Any"


def _type(annotation):
    """Return an annotation as it is written, without pydantic's notes."""
    if getattr(annotation, "canonical_name", "") == "Annotated":
        annotation = annotation.slice.elements[0]
    return re.sub(r"\bmoothall\.[\w.]*\.", "", str(annotation))
