import os
import signal
import sqlite3
import time
from contextlib import closing

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
pytest.register_assert_rewrite("support")
# A shell's background job may ignore these, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a store and a working folder of its own, and none of the user's keys."""
    for name in list(os.environ):
        if (
            name.startswith(("MOOTHALL_", "OPENAI_", "ANTHROPIC_", "OTEL_"))
            and name != "MOOTHALL_CACHE"
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("MOOTHALL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("MOOTHALL_REDACTION_KEY_FILE", str(tmp_path / "keys" / "redaction.key"))
    monkeypatch.setenv("MOOTHALL_EMBEDDINGS", "none")
    monkeypatch.setenv("MOOTHALL_KEEP_MODEL_SECONDS", "0")
    (tmp_path / "cwd").mkdir()
    monkeypatch.chdir(tmp_path / "cwd")
    return tmp_path / "home"


@pytest.fixture
def embeddings(monkeypatch):
    """Search with the real embedding model and reranker."""
    monkeypatch.delenv("MOOTHALL_EMBEDDINGS")


@pytest.fixture
def skip_hours(monkeypatch):
    """Move the clock of this process's hubs forward."""

    def skip(hours):
        earlier = time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: earlier() + hours * 3600 * 10**9)

    return skip


@pytest.fixture
def provider():
    from support.provider import Provider

    with Provider() as server:
        yield server


@pytest.fixture
def spawn():
    from support.commands import Processes

    with Processes() as processes:
        yield processes


@pytest.fixture
def serve(spawn, home):
    """Start `moothall serve` with these arguments, on a store that no other command shares."""
    from support.hub import RunningHub

    return lambda *arguments, **options: RunningHub(
        spawn, home.with_name("hub"), arguments, **options
    )


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    from support.machine import needs
    from support.postgres import PROGRAMS, Cluster

    needs(not PROGRAMS and "PostgreSQL is not installed.")
    with closing(Cluster(tmp_path_factory.mktemp("postgres"))) as running:
        yield running


@pytest.fixture
def postgres(cluster):
    """The URL of an empty database."""
    return cluster.new_database()


@pytest.fixture(params=["sqlite", "postgres"])
def sql(request, home, monkeypatch):
    """Runs the test on each engine. Call it to run a statement behind the hub's back."""
    from support.postgres import query

    if request.param == "postgres":
        monkeypatch.setenv("MOOTHALL_DB", url := request.getfixturevalue("postgres"))
        return lambda statement: query(url, statement)

    def run(statement):
        with closing(sqlite3.connect(home / "moothall.db")) as db, db:
            return db.execute(statement).fetchall()

    return run
