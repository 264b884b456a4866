"""Parse a remote agent's A2A card, and check that Moothall can talk to that agent."""

from copy import deepcopy
from typing import Any

from a2a import types as a2a
from a2a.client.card_resolver import parse_agent_card
from google.protobuf.json_format import ParseError

from moothall.errors import SetupError

BINDINGS = ["JSONRPC", "HTTP+JSON"]
"""The transports that Moothall speaks."""


def parse_card(given: Any, origin: str) -> a2a.AgentCard:
    """Return a card of version 1.0 or 0.3, or raise a SetupError that names the field at fault."""

    def unusable(field: str, problem: str) -> SetupError:
        return SetupError(f"The agent card of {origin} cannot be used: `{field}` {problem}.")

    if not isinstance(given, dict):
        raise SetupError(f"The agent card of {origin} is no JSON object. Check the address.")
    card = _try_parse(given)
    if card is None:
        malformed = (key for key in given if _try_parse({key: given[key]}) is None)
        raise unusable(f"{next(malformed, 'url'):.40}", "is malformed")
    if not card.name.strip():
        raise unusable("name", "is missing")

    is_old_form = "supportedInterfaces" not in given
    over_http = [each for each in card.supported_interfaces if each.url.startswith("http")]
    if not over_http:
        raise unusable("url" if is_old_form else "supportedInterfaces", "gives no HTTP address")
    usable = [each for each in over_http if each.protocol_binding in BINDINGS]
    if not usable:
        field = "preferredTransport" if is_old_form else "supportedInterfaces.protocolBinding"
        raise unusable(
            field, f"is {over_http[0].protocol_binding:.40}, not {' or '.join(BINDINGS)}"
        )

    for interface in usable:
        if interface.protocol_version.startswith("0.2"):  # 0.3 kept the messages of 0.2
            interface.protocol_version = "0.3.0"
    if not any((each.protocol_version or "1").startswith(("0.3", "1")) for each in usable):
        raise unusable("protocolVersion", f"is {usable[0].protocol_version:.20}, not 1.0 or 0.3")
    return card


def _try_parse(fields: dict[str, Any]) -> a2a.AgentCard | None:
    try:
        return parse_agent_card(deepcopy(fields))
    except (ParseError, ValueError):
        return None
