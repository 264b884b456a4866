"""No charter is valid that would let an answer avoid the gate, or an author check itself."""

from random import Random

import pytest
from support.random_rooms import random_charter, random_flow

from moothall.protocol.team.charter import Charter

DISCUSS = ["flow", "steps", "discuss"]


def validate_with(path, value):
    """Validate a sound charter in which one field has been changed."""
    rng = Random(1)
    fields = random_charter(rng, random_flow(rng, "autonomous")).model_dump()
    parent = fields
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    Charter.model_validate(fields)


@pytest.mark.parametrize(
    ("path", "value", "signal"),
    [
        (["on", "reject"], "done", "reject"),
        (["on", "stall"], "done", "stall"),
        (["choices"], ["done"], "say"),
    ],
)
def test_only_a_pass_leads_to_done(path, value, signal):
    with pytest.raises(ValueError, match=f"'{signal}' cannot lead"):
        validate_with([*DISCUSS, *path], value)


def test_a_step_cannot_stall_into_itself():
    with pytest.raises(ValueError, match="stall again"):
        validate_with([*DISCUSS, "on", "stall"], "discuss")


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["checks", 0, "validator"], "a"),
        (["members", "v0", "speaks"], True),
        (["task_validator"], "spare"),
    ],
)
def test_a_member_that_speaks_cannot_be_a_validator(path, value):
    with pytest.raises(ValueError, match="its own drafts"):
        validate_with(path, value)
