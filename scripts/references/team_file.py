"""The reference of a team file's keys, from its JSON Schema."""

import inspect
import json

from moothall.agents.strategies.entries import STRATEGIES
from moothall.checks.entries import CHECKS
from moothall.teams.spec.json_schema import team_schema
from moothall.teams.spec.members import MEMBER_KINDS
from moothall.tools.entries import TOOLS
from references.markdown import table

INTRODUCTION = """Every key, as [Teams](../teams.md) explains them. `Team(...)`, `Agent(...)`, `moothall.checks` and
`moothall.tools` take the same under the same names, but `agents` is `members` there, and `sample`, `lead`, `profiles`
and `mcpServers` are for files only. For an editor, save `moothall schema > team.schema.json`,
and begin the team file with `# yaml-language-server: $schema=team.schema.json`.

A check, a tool or a strategy is written as `KIND`, or as `KIND: VALUE`. Its options stand beside that key, or under it
together with the value, whose own name is marked below as *the value*."""

SECTIONS = {
    "TeamSpec": "Team",
    "Budget": "Budget",
    "Input": "Input",
    "Sample": "Sample",
    "ModelSpec": "Model",
    "Price": "Price",
    "StepSpec": "Step",
    "Requires": "Requires",
    "Member": "Agent",
    "CheckEntry": "Check",
    "ToolEntry": "Tool",
    "Strategy": "Strategy",
    "McpServerOptions": "MCP server",
    "Limits": "Limits",
    "ScriptLimits": "Script limits",
}


KINDS = {"Member": MEMBER_KINDS, "CheckEntry": CHECKS, "ToolEntry": TOOLS, "Strategy": STRATEGIES}


def blocks():
    yield INTRODUCTION
    schema = team_schema()
    definitions = {"TeamSpec": schema, **schema["definitions"]}
    for name, title in SECTIONS.items():
        yield f"## {title}"
        if name in KINDS:
            yield from kinds(title, KINDS[name], definitions)
        else:
            yield definitions[name].get("description")
            yield keys(definitions[name]["properties"])


def kinds(title, classes, definitions):
    """The options that all kinds share, and then each kind with its own."""
    described = {key: options(kind, definitions) for key, kind in classes.items()}
    first, *others = described.values()
    common = {key: own for key, own in first.items() if all(o.get(key) == own for o in others)}
    if common:
        yield "Each kind takes these."
        yield keys(common)
    for key, kind in classes.items():
        yield f"### {title}: {key}"
        yield inspect.getdoc(kind)
        yield keys({name: own for name, own in described[key].items() if name not in common})


def options(kind, definitions):
    """The main option comes first. Pydantic puts the module into a name that two classes share."""
    qualified = f"{kind.__module__}.{kind.__name__}".replace(".", "__")
    properties = (definitions.get(qualified) or definitions[kind.__name__])["properties"]
    main = kind.main_option()
    if main is None:
        return properties
    others = {name: each for name, each in properties.items() if name != main}
    return {main: properties[main] | {"is_value": True}, **others}


def keys(properties):
    rows = [
        [
            f"`{name}`" + " *(the value)*" * each.get("is_value", False),
            form(each),
            f"`{json.dumps(each['default']).strip(chr(34))}`" if "default" in each else "",
            each["description"],
        ]
        for name, each in properties.items()
    ]
    return table(["Key", "Takes", "Default", "Meaning"], rows)


def form(schema):
    """Say in words what a schema takes."""
    match schema:
        case {"$ref": reference}:
            title = SECTIONS[reference.rpartition("/")[2]]
            return f"[{title}](#{title.lower().replace(' ', '-')})"
        case {"enum": values}:
            return ", ".join(f"`{value}`" for value in values)
        case {"const": value}:
            return f"`{json.dumps(value).strip(chr(34))}`"
        case {"anyOf": [*forms, {"type": "null"}]}:
            return form({"anyOf": forms})
        case {"anyOf": [*forms, {"items": item}]} if form({"anyOf": forms}).endswith(form(item)):
            return f"{form({'anyOf': forms})}, or a list"
        case {"anyOf": forms}:
            return " or ".join(dict.fromkeys(map(form, forms)))
        case {"items": item}:
            return f"a list of {form(item)}"
        case {"additionalProperties": dict(item)}:
            return f"names, each with {form(item)}"
        case {"title": title}:
            return f"`{title}`"
        case {"format": "path"}:
            return "path"
        case {"type": str(kind)} if kind != "string":
            return kind
    return "text" if "type" in schema else "JSON"
