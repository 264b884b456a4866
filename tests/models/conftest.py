from types import SimpleNamespace

import pytest

from moothall.models import model
from moothall.models.requests import retries


@pytest.fixture
def keys(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-secret")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", provider.root)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that calls have waited between attempts, on a clock that only they move."""
    waited = []

    async def sleep(seconds):
        waited.append(seconds)

    monkeypatch.setattr(model, "asyncio", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(retries, "asyncio", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(retries, "time", SimpleNamespace(monotonic=lambda: sum(waited)))
    return waited
