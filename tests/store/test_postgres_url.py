"""URLs as hosted databases hand them out, against a real server."""

import asyncio
import socket
from contextlib import closing

import pytest
import trustme
from support.machine import needs, until
from support.postgres import PROGRAMS, Cluster, query

from moothall import MoothallError
from moothall.config.environment import Settings
from moothall.store.connect import open_engine


@pytest.fixture(scope="module")
def postgres(cluster):
    """These tests only connect, so they share one database."""
    return cluster.new_database()


async def query_value(url, sql="SELECT 1"):
    """Open the store, with the locks' own connection too, and return a query's one value."""
    async with open_engine(Settings(db=url)) as engine:
        await engine.locks.hold("a")
        assert await engine.locks.is_held("a")
        [[value]] = await engine.query(sql)
        return value


@pytest.mark.parametrize(
    ("options", "setting", "value"),
    [
        ("connect_timeout=10&keepalives=1&keepalives_idle=31", "tcp_keepalives_idle", "31"),
        ("keepalives_interval=7&keepalives_count=3", "tcp_keepalives_count", "3"),
        (
            "channel_binding=prefer&gssencmode=disable&application_name=a+b",
            "application_name",
            "a b",
        ),
        ("fallback_application_name=hub&sslsni=1&sslcompression=0", "application_name", "hub"),
        ("options=-c%20work_mem%3D5MB&target_session_attrs=read-write", "work_mem", "5MB"),
        ("supa=base-pooler.x&connection_limit=1&work_mem=6MB", "work_mem", "6MB"),
        ("schema=public&client_encoding=auto", "search_path", '"public"'),
    ],
)
async def test_options_are_honoured(postgres, options, setting, value):
    assert await query_value(f"{postgres}?{options}", f"SHOW {setting}") == value


async def test_connect_timeout_ends_the_wait_for_a_server_that_says_nothing():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://a@127.0.0.1:{silent.getsockname()[1]}/a?connect_timeout=1"
        with pytest.raises(MoothallError, match="does not answer"):
            await asyncio.wait_for(
                query_value(url), 9
            )  # without the option it waits for 10 seconds


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("sslmode=require&channel_binding=require", "channel_binding .* sslmode=verify-full"),
        ("gssencmode=require", "gssencmode"),
        ("require_auth=scram-sha-256", "require_auth"),
        ("sslcrldir=lists", "sslcrldir"),
        ("pgbouncer=true", "pgbouncer .* session pooler"),
        ("sslmode=require&sslrootcert=system", "needs sslmode=verify-full"),
        ("sslmode=verify-full", "Set sslrootcert"),
        ("sslmode=always", "sslmode"),
        ("ssl=true", "rejected SSL"),
        ("connect_timeout=soon", "connect_timeout is not a whole number"),
        ("colour=red", "colour"),
    ],
)
async def test_what_cannot_be_honoured_is_refused_by_name(
    postgres, options, says, monkeypatch, tmp_path
):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(MoothallError, match=says) as error:
        await query_value(f"{postgres}?password=hunter2&{options}")
    assert "hunter2" not in str(error.value)


async def test_a_variable_that_demands_security_is_not_passed_over(postgres, monkeypatch):
    monkeypatch.setenv("PGCHANNELBINDING", "require")
    with pytest.raises(MoothallError, match="PGCHANNELBINDING"):
        await query_value(postgres)
    assert await query_value(f"{postgres}?channel_binding=disable") == 1


async def test_the_systems_authorities_prove_who_the_server_is(tmp_path, monkeypatch):
    needs(not PROGRAMS and "PostgreSQL is not installed.")
    authority = trustme.CA()
    with closing(Cluster(tmp_path / "data")) as cluster:
        issued = authority.issue_cert("127.0.0.1")
        issued.cert_chain_pems[0].write_to_path(cluster.folder / "server.crt")
        issued.private_key_pem.write_to_path(cluster.folder / "server.key")
        (cluster.folder / "server.key").chmod(0o600)
        plain = cluster.new_database()
        query(plain, "ALTER SYSTEM SET ssl = on")
        query(plain, "SELECT pg_reload_conf()")
        until(lambda: query(plain, "SHOW ssl") == [("on",)])

        url = f"{plain}?sslrootcert=system"
        trusted = tmp_path / "trusted.pem"
        monkeypatch.setenv("SSL_CERT_FILE", str(trusted))
        authority.cert_pem.write_to_path(trusted)
        assert await query_value(url, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
        trustme.CA().cert_pem.write_to_path(trusted)
        with pytest.raises(MoothallError, match="certificate verify failed"):
            await query_value(url)


async def test_commits_are_synchronous_even_if_the_server_says_otherwise(postgres):
    url = f"{postgres}?options=-c%20synchronous_commit%3Doff"
    assert await query_value(url, "SHOW synchronous_commit") == "on"
