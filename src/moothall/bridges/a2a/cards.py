"""Present a card on the hub as a signed A2A agent card."""

from importlib.metadata import version
from typing import Any

from a2a import types as a2a
from a2a.utils.signing import create_agent_card_signer
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from jwt import PyJWK
from jwt.algorithms import OKPAlgorithm

from moothall.bridges.a2a.http_errors import VERSIONS
from moothall.protocol.log.directory import Listing
from moothall.protocol.log.signing import Signer

_OFFICE = "application/vnd.openxmlformats-officedocument"
MEDIA_TYPES = (
    "text/plain",
    "text/markdown",
    "text/csv",
    "text/html",
    "image/png",
    "image/jpeg",
    "image/gif",
    "image/webp",
    "application/json",
    "application/pdf",
    "application/zip",
    "application/octet-stream",
    f"{_OFFICE}.wordprocessingml.document",
    f"{_OFFICE}.spreadsheetml.sheet",
)


class CardSigner:
    """Builds agent cards, and signs them with the hub's key."""

    def __init__(self, signer: Signer) -> None:
        key = Ed25519PrivateKey.from_private_bytes(signer.seed)
        self._key_id = signer.public_key
        self._private_key = PyJWK(OKPAlgorithm.to_jwk(key, as_dict=True), "EdDSA")
        public = OKPAlgorithm.to_jwk(key.public_key(), as_dict=True)
        self.jwks: dict[str, Any] = {
            "keys": [{**public, "kid": self._key_id, "alg": "EdDSA", "use": "sig"}]
        }

    def sign(self, card: Listing, root: str) -> a2a.AgentCard:
        """Return the signed agent card. `root` is the address of /a2a, as the client reached it."""
        about = card.description or card.name
        if card.inputs:
            about += f" Its inputs go in the metadata's `inputs`: {', '.join(card.inputs)}."
        skill = a2a.AgentSkill(
            id=card.handle,
            name=card.name,
            description=about,
            tags=card.skills or [card.kind],
            examples=card.examples,
        )
        bearer = a2a.HTTPAuthSecurityScheme(scheme="Bearer", description="A token of this hub")
        unsigned = a2a.AgentCard(
            name=card.name,
            description=about,
            version=version("moothall"),
            supported_interfaces=[
                a2a.AgentInterface(
                    url=f"{root}/{card.handle}",
                    protocol_binding=binding,
                    protocol_version=protocol_version,
                )
                for protocol_version in VERSIONS
                for binding in ("JSONRPC", "HTTP+JSON")
            ],
            capabilities=a2a.AgentCapabilities(streaming=True, push_notifications=False),
            security_schemes={"bearer": a2a.SecurityScheme(http_auth_security_scheme=bearer)},
            security_requirements=[a2a.SecurityRequirement(schemes={"bearer": a2a.StringList()})],
            default_input_modes=MEDIA_TYPES,
            default_output_modes=MEDIA_TYPES,
            skills=[skill],
        )
        sign = create_agent_card_signer(
            self._private_key,
            {"kid": self._key_id, "alg": "EdDSA", "jku": f"{root}/jwks.json", "typ": "JOSE"},
        )
        return sign(unsigned)
