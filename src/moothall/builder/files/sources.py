"""Load the builder's teams by their sources, which are the names that their charters give them."""

from collections.abc import Mapping
from dataclasses import replace

from moothall.builder.files.drafter import build_drafter
from moothall.builder.files.reading import read_team
from moothall.builder.offer import BuilderOffer
from moothall.errors import SetupError
from moothall.protocol.log.directory import TeamOffer
from moothall.teams.catalogue import find_template
from moothall.teams.spec.loaded import LoadedTeam
from moothall.teams.team import load_team_file
from moothall.tools.core.tool import Tool

TEMPLATE_PREFIX = "template:"
DRAFTER = "builder:drafter"


def load_source(
    source: str, text: str | None, offer: BuilderOffer, own_tools: Mapping[str, Tool]
) -> LoadedTeam:
    """Return a stored text's team, the drafter, or a template. Raise SetupError for any other."""
    if text is not None:
        return read_team(text, offer, own_tools)
    if source == DRAFTER:
        return build_drafter(offer)
    name = source.removeprefix(TEMPLATE_PREFIX)
    if name not in offer.template_names:
        raise SetupError(f"This hub offers no team {source:.60}. Choose another.")
    team = load_team_file(find_template(name), offer.models[0])
    return replace(team, spec=team.spec.model_copy(update={"sandbox": offer.sandbox}))


def as_offer(source: str, team: LoadedTeam) -> TeamOffer:
    """Return what the hub needs to open the team's rooms."""
    charter = team.compile(None).charter.model_copy(update={"source": source, "origin": None})
    return TeamOffer(charter=charter, inputs=team.spec.inputs, goal=team.spec.goal)
