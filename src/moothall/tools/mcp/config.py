"""Read the `mcpServers` block, in the form that editors and other MCP clients write."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from moothall.config.options import Options
from moothall.config.paths import base_folder
from moothall.config.yaml_file import YamlFile
from moothall.errors import SetupError
from moothall.protocol.field_docs import describe_fields

EDITOR_ONLY_KEYS = ("autoApprove", "alwaysAllow", "description", "timeout", "trust")
"""Keys that editors add to a server's entry. They are allowed, and ignored."""


def _bool_as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


def _allow_editor_keys(schema: dict[str, Any], server: type) -> None:
    describe_fields(schema, server)
    schema["patternProperties"] = {f"^({'|'.join(EDITOR_ONLY_KEYS)}|transport)$": True}


class McpServerOptions(Options):
    """An MCP server, as editors write it. `${NAME}` and `${NAME:-DEFAULT}` come from the
    environment."""

    model_config = ConfigDict(json_schema_extra=_allow_editor_keys)

    command: str | None = None
    """The program to start."""
    args: tuple[str, ...] = ()
    """The program's arguments."""
    env: dict[str, Annotated[str, BeforeValidator(_bool_as_text, str | bool)]] = {}
    """The program's environment variables."""
    cwd: Path = Path()
    """The program's working folder."""
    url: Annotated[str, Field(pattern=r"^(https?://|\$\{)")] | None = None
    """The server's address, in place of `command`."""
    headers: dict[str, str] = {}
    """Sent with each request."""
    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    """Needed only for the older transport, `sse`."""
    disabled: bool = False
    """Leave the server out."""

    @model_validator(mode="after")
    def _require_command_or_url(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("An MCP server has either a `command` or a `url`. Give one.")
        return self


def expand_variables(text: str) -> str:
    """Fill in ${NAME}, ${env:NAME} and ${NAME:-DEFAULT} from the environment."""

    def look_up(match: re.Match[str]) -> str:
        name, default = match.groups()
        value = os.environ.get(name, default)
        if value is None:
            raise SetupError(f"An MCP server needs the variable {name}. Set it.")
        return value

    return re.sub(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}", look_up, text)


def read_servers(given: Any, info: ValidationInfo) -> Any:
    """Read the block, or a file that holds one. Paths are relative to where it is written."""
    folder = base_folder(info).absolute()
    if isinstance(given, str | Path):
        path = folder / Path(given).expanduser()
        given = YamlFile(path).data
        folder = path.parent
    if not isinstance(given, Mapping):
        return given
    servers = given.get("mcpServers", given)
    return {name: _normalise_server(server, folder) for name, server in servers.items()}


def _normalise_server(given: Any, folder: Path) -> Any:
    if not isinstance(given, Mapping):
        return given
    server = {key: value for key, value in given.items() if key not in EDITOR_ONLY_KEYS}
    server["cwd"] = folder / Path(expand_variables(str(server.get("cwd", ".")))).expanduser()
    if "transport" in server:
        server["type"] = server.pop("transport")
    return server


Servers = Annotated[
    dict[str, McpServerOptions], BeforeValidator(read_servers, str | dict[str, McpServerOptions])
]
