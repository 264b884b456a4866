"""Write this folder's pages and schemas from the code. `make references` runs it."""

import inspect
import json
import re
import textwrap
from pathlib import Path

import typer
from pydantic import TypeAdapter

from moothall.cli import app
from moothall.evals.reports import EvalReport
from moothall.protocol import directory, facts, frames, link, notices, results, studies
from moothall.protocol.verdicts import Verdict
from moothall.teams.schema import team_schema

NOTE = "<!-- Made from the code by `make references`. -->"

TEAM_FILE = """Every key, as [Teams](../teams.md) explains them. `Team(...)`, `Agent(...)`, `moothall.checks` and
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
    "agent": "Agent",
    "check": "Check",
    "tool": "Tool",
    "strategy": "Strategy",
    "Server": "MCP server",
    "Limits": "Limits",
    "ScriptLimits": "Script limits",
}


def files():
    return {
        "cli.md": page("Command line reference", cli()),
        "team-file.md": page("Team file reference", team_file()),
        "team.schema.json": json.dumps(team_schema(), indent=1) + "\n",
        "protocol.schema.json": json.dumps(protocol_schema(), indent=1) + "\n",
    }


def page(title, blocks):
    return "\n\n".join([f"# {title}", NOTE, *filter(None, blocks)]) + "\n"


def table(header, rows):
    cells = [header, ["---"] * len(header), *rows]
    lines = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in cells)
    return "\n".join(f"| {line} |" for line in lines) if rows else ""


def commands(command=None, path="moothall"):
    command = command or typer.main.get_command(app)
    yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{path} {name}")


def cli():
    yield "Every command and flag. [Command line](../cli.md) has the exit status and the settings."
    for path, command in commands():
        if hasattr(command, "commands"):
            continue
        context = typer.Context(command)
        about, _, examples = inspect.cleandoc(command.help).partition("\b")
        usage = (each.metavar for each in command.params if each.param_type_name == "argument")
        yield f"## {path}"
        yield about.strip()
        yield f"```sh\n{' '.join([path, *usage])}{textwrap.dedent(examples)}\n```"
        told = (each.get_help_record(context) for each in command.params if each.help)
        rows = [[f"`{re.sub(r' <[a-z ]+>$', '', name)}`", text] for name, text in told]
        yield table(["Argument", "Meaning"], rows)


def team_file():
    yield TEAM_FILE
    known = team_schema()["definitions"]
    for name, title in SECTIONS.items():
        yield f"## {title}"
        kinds = {key.partition("-")[2]: known[key] for key in known if key.startswith(f"{name}-")}
        if not kinds:
            yield from (known[name]["description"], keys(known[name]["properties"]))
            continue
        first, *others = (options(key, kind) for key, kind in kinds.items())
        common = {key: own for key, own in first.items() if all(o.get(key) == own for o in others)}
        yield from ("Each kind takes these.", keys(common)) if common else ()
        for key, kind in kinds.items():
            own = {name: each for name, each in options(key, kind).items() if name not in common}
            yield from (f"### {title}: {key}", kind["description"], keys(own))


def options(key, kind):
    """The value comes first, under its own name."""
    beside = kind["properties"]
    forms = beside.get(key, {}).get("anyOf", [])
    under = next((form["properties"] for form in forms if "properties" in form), beside)
    value = {name: each | {"is_value": True} for name, each in under.items() if name not in beside}
    return value | {name: each for name, each in under.items() if name in beside}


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
    match schema:
        case {"$ref": reference}:
            title = SECTIONS[reference.rpartition("/")[2]]
            return f"[{title}](#{title.lower().replace(' ', '-')})"
        case {"enum": values}:
            return ", ".join(f"`{value}`" for value in values)
        case {"const": value}:
            return f"`{json.dumps(value).strip(chr(34))}`"
        case {"anyOf": [one, {"items": item}]} if one == item:
            return f"{form(one)}, or a list"
        case {"anyOf": forms} | {"allOf": forms}:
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


def protocol_schema():
    replies = [link.Opening, directory.Found, results.Result, results.Summary]
    replies += [results.Page, results.Account, results.Pending, results.Total]
    replies += [directory.OfferedTeam, directory.Token]
    replies += [studies.StudySummary, studies.Exhibit, studies.Findings, EvalReport]
    types = {"ToHub": frames.ToHub, "FromHub": notices.FromHub}
    types |= {kind.__name__: kind for kind in (*facts.FACTS.values(), *replies, Verdict)}
    named, whole = TypeAdapter.json_schemas(
        [(name, "validation", TypeAdapter(kind)) for name, kind in types.items()]
    )
    directions = {name: named[name, "validation"] for name in ("ToHub", "FromHub")}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A message on Moothall's link, version 1",
        "oneOf": [{"$ref": f"#/$defs/{name}"} for name in directions],
        "$defs": {**directions, **whole["$defs"]},
    }


if __name__ == "__main__":
    for name, text in files().items():
        Path(__file__).with_name(name).write_text(text, "utf-8")
