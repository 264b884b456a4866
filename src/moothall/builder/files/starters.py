"""The templates that a team in the builder can start from."""

import re
from contextlib import suppress

from moothall.builder.files.reading import MistakenTeam, read_team
from moothall.builder.offer import BuilderOffer
from moothall.builder.views import Starter
from moothall.teams.catalogue import find_template, list_templates

_SAMPLE = re.compile(r"^sample:.*\n(?: .*\n)*", re.MULTILINE)
"""It names files beside the template."""
_USAGE = re.compile(r"^#\n(?:#   .*\n)+", re.MULTILINE)
"""The commands in a template's opening comment."""


def list_starters(offer: BuilderOffer) -> list[Starter]:
    """Return the templates that need nothing but what is on offer."""
    starters = []
    for name in list_templates():
        text = _USAGE.sub("", _SAMPLE.sub("", find_template(name).read_text("utf-8")))
        with suppress(MistakenTeam):
            description = read_team(text, offer, {}).spec.description
            starters.append(Starter(name=name, description=description, text=text))
    return starters
