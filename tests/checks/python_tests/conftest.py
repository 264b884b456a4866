import pytest
from support.machine import needs

from moothall.sandbox.isolation import why_unavailable


@pytest.fixture(params=["bubblewrap", "landlock"])
def sandbox(request):
    """Runs the test in each of the sandboxes for Linux."""
    needs(why_unavailable(request.param))
    return request.param
