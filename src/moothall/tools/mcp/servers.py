"""The tools of MCP servers."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    ValidationInfo,
    model_validator,
)

from moothall.config.options import OneOrMore, Options
from moothall.config.paths import base_folder
from moothall.config.yaml_file import YamlFile
from moothall.errors import SetupError, require_extra, suggest_name
from moothall.protocol.field_docs import describe_fields
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.tools.core.tool import Action, Tool

if TYPE_CHECKING:
    from moothall.tools.mcp.connection import McpConnection

EDITOR_ONLY_KEYS = ("autoApprove", "alwaysAllow", "description", "timeout", "trust")


def _spelt(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


def _allow_editors_keys(schema: dict[str, Any], server: type) -> None:
    describe_fields(schema, server)
    schema["patternProperties"] = {f"^({'|'.join(EDITOR_ONLY_KEYS)}|transport)$": True}


class McpServerOptions(Options):
    """As editors write it. `${NAME}` and `${NAME:-DEFAULT}` come from the environment."""

    model_config = ConfigDict(json_schema_extra=_allow_editors_keys)

    command: str | None = None
    """The program to start."""
    args: tuple[str, ...] = ()
    """Its arguments."""
    env: dict[str, Annotated[str, BeforeValidator(_spelt, str | bool)]] = {}
    """Its variables."""
    cwd: Path = Path()
    """Its working folder."""
    url: Annotated[str, Field(pattern=r"^(https?://|\$\{)")] | None = None
    """In place of `command`."""
    headers: dict[str, str] = {}
    """Sent with each request."""
    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    """Needed only for the older transport, `sse`."""
    disabled: bool = False
    """Leave it out."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("An MCP server has either a `command` or a `url`. Give one.")
        return self


def expand_variables(text: str) -> str:
    """With ${NAME}, ${env:NAME} and ${NAME:-DEFAULT} filled in from the environment."""

    def value(match: re.Match[str]) -> str:
        if (found := os.environ.get(match[1], match[2])) is None:
            raise SetupError(f"An MCP server needs the variable {match[1]}. Set it.")
        return found

    return re.sub(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}", value, text)


def read_servers(given: Any, info: ValidationInfo) -> Any:
    """The block itself, or a file that holds one. Relative paths are from where it is written."""
    folder = base_folder(info).absolute()
    if isinstance(given, str | Path):
        given, folder = YamlFile(path := folder / Path(given).expanduser()).data, path.parent
    if not isinstance(given, Mapping):
        return given
    servers = {}
    for name, server in given.get("mcpServers", given).items():
        if isinstance(server, Mapping):
            server = {key: value for key, value in server.items() if key not in EDITOR_ONLY_KEYS}
            server["cwd"] = (
                folder / Path(expand_variables(str(server.get("cwd", ".")))).expanduser()
            )
            if "transport" in server:
                server["type"] = server.pop("transport")
        servers[name] = server
    return servers


Servers = Annotated[
    dict[str, McpServerOptions], BeforeValidator(read_servers, str | dict[str, McpServerOptions])
]


class McpServers(Tool):
    """The tools of MCP servers. This needs the extra `mcp`."""

    key: ClassVar[str] = "mcpServers"
    takes_a_mapping: ClassVar[bool] = True
    servers: Servers = Field(kw_only=False)
    """By name; or a JSON file that holds them."""
    only: OneOrMore[str] = ()
    """If any are given, the only tools that the model gets."""
    seconds: PositiveFloat = 120
    """For one use."""

    async def prepare(self, kit: RunResources) -> None:
        names = [tool.name for link in self._links(kit) for tool in await link.list_tools()]
        if unknown := next((name for name in self.only if name not in names), None):
            raise SetupError(
                f"No MCP server has the tool {unknown}. {suggest_name(unknown, names)}"
            )

    async def actions(self, work: Work) -> Sequence[Action]:
        offered = [
            (link, tool)
            for link in self._links(work.meter.resources)
            for tool in await link.list_tools()
            if not self.only or tool.name in self.only
        ]
        names = [tool.name for _, tool in offered]
        actions = []
        for link, tool in offered:
            name = f"{link.name}_{tool.name}" if names.count(tool.name) > 1 else tool.name
            actions.append(link.action_for(tool, name, self.seconds))
        return actions

    def _links(self, kit: RunResources) -> list["McpConnection"]:
        require_extra("mcp", "mcp")
        from moothall.tools.mcp.connection import McpConnection

        wanted = {name: server for name, server in self.servers.items() if not server.disabled}
        return [McpConnection.shared(kit, name, server) for name, server in wanted.items()]
