"""Replicas dial each other, and let nobody else in that way."""

import asyncio
import secrets
from contextlib import closing
from pathlib import Path

import httpx2
import pytest
import trustme
from support.hub import Relay, RunningHub
from support.machine import free_port
from support.owners import Owner
from support.postgres import query
from support.replicas import eventually, until_all_agree
from support.teams import saying
from websockets import ConnectionClosed
from websockets.asyncio.client import connect

from moothall import Team
from moothall.errors import SetupError, StoreError
from moothall.replicas import peers, replica
from moothall.replicas.channel import Socket, Stranger, run_channel
from moothall.server.options import ServeOptions


@pytest.fixture
def short_waits(monkeypatch):
    monkeypatch.setattr(peers, "_UNREACHABLE_SECONDS", 1)
    monkeypatch.setattr(replica, "REPLICA_TIMEOUT_SECONDS", 2)


async def get(hub, path):
    async with httpx2.AsyncClient() as http:
        return await http.get(f"http://127.0.0.1:{hub.port}{path}")


async def test_a_replica_that_cannot_be_reached_stands_by_and_says_why(hubs, short_waits, caplog):
    [first] = await hubs.start()
    [second] = await hubs.start(joins=False, url=lambda _: f"http://127.0.0.1:{free_port()}")
    await Owner(first, "bob").join("a")
    rooms = [await Owner(first, "ann").open("a") for _ in range(8)]
    await eventually(lambda: "Cannot reach the replica" in caplog.text)
    await eventually(lambda: "This replica stands by until" in caplog.text)
    assert "its own address with --replica-url" in caplog.text
    assert all(hubs.drivers_of(room) == [first] for room in rooms)
    assert [(await get(hub, "/healthz")).status_code for hub in hubs] == [200, 503]
    assert "cut off" in (await get(second, "/api/v1/rooms")).text
    with pytest.raises(SetupError, match=r"\d\. This replica is cut off from the others\. Use"):
        await Team("t", [saying("x")], checks=[]).run(
            "Go", hub=f"http://127.0.0.1:{second.port}", token="any"
        )

    await hubs.stop(first)
    await eventually(lambda: all(hubs.drivers_of(room) == [second] for room in rooms))
    assert (await get(second, "/healthz")).status_code == 200
    assert "serves again" in caplog.text


async def test_a_replica_that_alone_loses_the_store_is_given_no_work(hubs, monkeypatch):
    one, other = await hubs.start(2)
    stranded = Owner(other, "bob")
    await stranded.join("a")

    async def fail(*_):
        raise StoreError("No route")

    with monkeypatch.context() as patch:
        patch.setattr(other.engine, "query", fail)
        await eventually(lambda: other.cluster._is_cut_off)
        await asyncio.sleep(1)  # it dials again and again
        assert not one.dispatcher.workers.is_online("bob/a")
        assert "cut off" in (await get(other, "/api/v1/rooms")).text
    await until_all_agree(one, other)


async def test_work_goes_on_when_the_channel_between_two_replicas_breaks(hubs):
    relays = []

    def through_a_relay(port):
        relays.append(Relay(port))
        return relays[-1].url

    one, other = await hubs.start(2, url=through_a_relay)
    with closing(relays[0]), closing(relays[1]):
        worker = Owner(other, "bob")
        asker = Owner(one, "ann")
        await worker.join("a", capacity=2)
        rooms = [await asker.open("a") for _ in range(10)]
        done = set()
        while len(done) < len(rooms):
            work = await worker.take()
            if work.lease.room not in done:  # after a break, work in hand is sent again
                done.add(work.lease.room)
                for relay in relays:
                    relay.cut()
                await worker.complete(work)
        assert {(await asker.result(room)).status for room in rooms} == {"delivered"}
        await until_all_agree(one, other)


async def test_without_the_hubs_key_nobody_can_pose_as_a_replica(hubs):
    one, other = await hubs.start(2)
    own_id, other_id = (hub.cluster.membership.own_id for hub in (one, other))
    backends = one.cluster._peers.backends
    url = f"ws://127.0.0.1:{one.port}/replicas?replica={other_id}"
    async with connect(url, proxy=None) as connection:
        socket = Socket(connection.send, connection.recv, 1000)
        names = (f"gateway {other_id}", f"backend {own_id}")
        with pytest.raises(Stranger):
            await run_channel(socket, secrets.token_bytes(32), *names, pytest.fail)
        with pytest.raises(ConnectionClosed):
            await asyncio.wait_for(connection.recv(), 30)
    assert one.cluster._peers.backends == backends


def test_a_replica_names_the_address_that_it_listens_on_unless_told_another():
    class Listener:
        def getsockname(self):
            return ("10.1.2.3", 8470)

    assert ServeOptions().own_url(Listener()) == "http://10.1.2.3:8470"
    assert ServeOptions(replica_url="https://a:1").own_url(Listener()) == "https://a:1"


def test_replicas_with_the_balancers_certificate_reach_each_other_where_they_say(spawn, postgres):
    certificate = trustme.CA().issue_cert("hub.example.org")
    certificate.private_key_and_cert_chain_pem.write_to_path("hub.pem")
    for name in ("one", "other"):  # the second serves only once the two have reached each other
        port = free_port()
        tls = ("--tls-cert", "hub.pem", "--tls-key", "hub.pem")
        arguments = (*tls, "--port", port, "--replica-url", f"https://localhost:{port}/")
        RunningHub(spawn, Path(name).absolute(), arguments, {"MOOTHALL_DB": postgres})
    urls = query(postgres, "SELECT url FROM replicas")
    assert [url.rpartition(":")[0] for [url] in urls] == ["https://localhost"] * 2
