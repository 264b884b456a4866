"""Stepping into rooms that run in another thread, through the same store."""

import threading

import pytest
from support.governance import BlockingAgent, running, send_request, status_of
from support.machine import until
from support.teams import doing, saying

from moothall import Conclude, MoothallError, Team, checks
from moothall.protocol import requests


def actors(room, *kinds):
    return [
        (e.kind, e.actor) for e in send_request(requests.ReadEvents(room=room)) if e.kind in kinds
    ]


def test_a_pause_stops_the_work_and_guidance_reaches_it_when_it_is_resumed():
    gate = BlockingAgent()
    with running(Team("t", {"a": gate}, checks=[])) as (room, result):
        until(lambda: gate.calls)
        send_request(requests.Pause(room=room, reason="Wait."), "ann")
        paused = send_request(requests.ReadResult(room=room))
        assert (paused.status, paused.reason) == ("waiting", "Paused by ann. Wait.")
        with pytest.raises(MoothallError, match="ann has paused the room"):
            send_request(requests.Resume(room=room), "local", "asker")
        send_request(requests.Guide(room=room, text="In French."), "ann")
        gate.open.set()
        send_request(requests.Resume(room=room), "bea")
        assert result().answer == "In French."
    steps = [("paused", "@ann"), ("guided", "@ann"), ("resumed", "@bea")]
    assert actors(room, "paused", "guided", "resumed") == steps


def test_a_pause_in_a_child_room_is_one_of_the_room_at_the_top():
    gate = BlockingAgent()
    inner = Team("inner", {"a": gate}, checks=[])
    with running(Team("t", [inner], checks=[])) as (room, result):
        send_request(requests.Pause(room=until(lambda: gate.calls)[0].room))
        assert status_of(room) == "waiting"
        gate.open.set()
        send_request(requests.Resume(room=room))
        assert result().answer == "done"


def test_the_others_go_on_without_a_member_that_is_removed():
    gate = BlockingAgent()
    members = {"a": gate, "b": doing(lambda work: Conclude(str([*work.members])), "b")}
    with running(Team("t", members, flow="round_robin", checks=[])) as (room, result):
        until(lambda: gate.calls)
        send_request(requests.Dismiss(room=room, member="a"), "ann")
        assert result().answer == "['b']"
    assert actors(room, "dismissed") == [("dismissed", "@ann")]


def test_removing_someone_who_is_no_member_is_refused():
    room = Team("t", [lambda work: work.ask("Well?")], checks=[]).run_sync("Go").room
    with pytest.raises(MoothallError, match="no member x"):
        send_request(requests.Dismiss(room=room, member="x"))


def test_removing_a_validator_never_opens_the_gate():
    gate = BlockingAgent(lambda work: True)
    team = Team("t", {"a": saying("x"), "v": gate}, checks=[checks.Agent("v")])
    with running(team) as (room, result):
        until(lambda: gate.calls)
        send_request(requests.Dismiss(room=room, member="v"))
        assert (result().status, result().answer) == ("inconclusive", None)


def test_a_stop_pauses_every_room_and_opens_none_until_it_is_lifted():
    gate = BlockingAgent()
    team = Team("t", {"a": gate}, checks=[])
    with running(team) as (one, first), running(team) as (two, _), running(team) as (own, _):
        send_request(requests.Pause(room=own))
        send_request(requests.Stop(reason="Incident."), "ann")
        assert [status_of(room) for room in (one, two)] == ["waiting"] * 2
        for attempt in (
            lambda: team.run_sync("Go"),
            lambda: send_request(requests.Resume(room=one)),
        ):
            with pytest.raises(MoothallError, match=r"has been stopped\. Incident"):
                attempt()
        send_request(requests.Stop(lift=True), "ann")
        assert (status_of(two), status_of(own)) == ("running", "waiting")
        gate.open.set()
        assert first().answer == "done"
        until(lambda: status_of(two) == "delivered")
    assert [e.actor for e in send_request(requests.Audit(kinds=["stopped"])).events] == ["@ann"] * 2


def test_a_sync_function_that_outlives_a_pause_is_not_run_again():
    payments = []
    paid = threading.Event()

    def payer(work):
        payments.append(work.key)
        paid.wait(60)
        return "Paid"

    with running(Team("t", [payer], checks=[])) as (room, result):
        until(lambda: payments)
        send_request(requests.Pause(room=room))
        send_request(requests.Resume(room=room))
        until(
            lambda: (
                [e.kind for e in send_request(requests.ReadEvents(room=room))].count("leased") > 1
            )
        )
        paid.set()
        assert (result().answer, len(payments)) == ("Paid", 1)
    assert "dropped" not in [event.kind for event in send_request(requests.ReadEvents(room=room))]
