import pytest
from support import agents
from support.commands import write


@pytest.fixture
def loud():
    """A team file."""
    return write(
        "loud.yaml",
        f"""
description: Shouts
inputs:
  name: {{required: false}}
  tests: {{required: false}}
goal: hello {{name}}
agents:
  a: {{python: "{agents.__file__}:shouter"}}
checks:
  - regex: "[A-Z]"
  - python_tests: {{input: tests}}
""",
    )
