"""Every route and link message, with no token, a revoked one and another owner's."""

import base64
import json
import time
from types import SimpleNamespace

import httpx2
import pytest
from support.commands import write
from support.sample_requests import FILE, messages, plan
from websockets import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from moothall import Artifact
from moothall.hub.handlers.registry import HANDLERS

SECRET = Artifact.of("key.txt", "the key")
BODIES = {
    "builder": {"text": "agents: {a: }", "version": 1},
    "branches": {},
    "reply": {"text": "yes"},
    "spot-checks": {"right": False},
    "guide": {"text": "Go"},
    "approve": {"question": 1},
    "members": {"agent": "writer"},
    "chat": {"model": "writer", "messages": [{"role": "user", "content": "Go"}]},
    "responses": {"model": "writer", "input": "Go"},
    "resume": {},
    "tokens": {"name": "eve", "role": "admin"},
    "labels": {"item": 0, "marks": [1], "model": "m"},
    "answers": {"item": 0, "text": "Forged"},
    "rooms": {"goal": "Go", "team": "writer"},
}
OVERSEERS = ("audit", "policy", "metrics", "tokens")


def given(artifact, hidden=False):
    return {"name": artifact.name, "artifact": artifact.model_dump(), "hidden": hidden}


@pytest.fixture
def scene(start_hub):
    """Ann's room is running, and Bob's agent, which serves only her, holds its lease."""
    hub = start_hub(wrong_tokens=1000)
    with hub.link("bob") as bob, hub.link("ann", "asker") as ann:
        bob.register("writer", allow=["ann"], description="Writes")
        blobs = [base64.b64encode(file.content).decode() for file in (FILE, SECRET)]
        room = ann.open("writer", inputs=[given(FILE), given(SECRET, hidden=True)], blobs=blobs)
        assignment = bob.notice("assignment")
        yield SimpleNamespace(hub=hub, ann=ann, bob=bob, room=room["value"]["room"], **assignment)


def routes(scene):
    described = scene.hub.http().get(f"{scene.hub.url}/openapi.json").json()["paths"]
    for path, methods in described.items():
        for method in methods:
            url = path.format(
                room=scene.room,
                digest=FILE.digest,
                handle="writer",
                member="a",
                name="ann",
                study="s",
                team="t",
                case=scene.room,
                source="text:0",
            )
            yield method.upper(), path, scene.hub.url + url


def test_only_healthz_and_the_consoles_files_answer_without_a_valid_token(scene):
    hub = scene.hub
    revoked = hub.token("gone", "admin")
    expired = hub.token("late", "admin", seconds=0.001)
    hub.revoke("gone")
    others = ("/openapi.json", "/x", "/mcp", "/a2a/writer", "/a2a/jwks.json")
    everything = [*routes(scene), *(("GET", path, hub.url + path) for path in others)]
    assert len(everything) > 12
    for header in (
        None,
        "Bearer wrong",
        f"Bearer {revoked}",
        f"Bearer {expired}",
        hub.token("ann"),
    ):
        headers = {"Authorization": header} if header else {}
        with httpx2.Client(headers=headers) as http:
            for method, path, url in everything:
                status = http.request(method, url).status_code
                assert status == (200 if path == "/healthz" else 401), (method, path)
        with pytest.raises(InvalidStatus, match="401"):
            connect(f"ws{hub.url[4:]}/api/v1/link", additional_headers=headers, proxy=None)


def test_every_route_keeps_another_owner_out(scene):
    before = scene.hub.events(scene.room)
    eve = scene.hub.http("eve", "agent")
    for method, path, url in routes(scene):
        if path.endswith(("/session", "/tickets")):  # these only sign her in as herself
            continue
        for accept in ("application/json", "text/event-stream"):
            body = next((BODIES[word] for word in BODIES if word in path), {})
            body = plan(scene.room) if path.endswith("studies") else body
            body = body if method in ("POST", "PUT") else None
            response = eve.request(method, url, json=body, headers={"Accept": accept})
            if "/builder" in path:
                assert response.status_code == (
                    422 if (method, path[-4:]) == ("GET", "runs") else 403
                ), path
            elif "{study}" in path or (method, path) == ("POST", "/api/v1/studies"):
                assert response.status_code == (403 if "answers" in path else 404), path
            elif "{room}" in path and (method, path) != ("DELETE", "/api/v1/rooms/{room}"):
                assert response.status_code == 404, path
            elif method != "GET" or "{handle}" in path or path.endswith(OVERSEERS):
                assert response.status_code == 403, path
            else:
                assert scene.room not in response.text
                assert "writer" not in response.text
    assert scene.hub.events(scene.room) == before


def test_every_link_message_keeps_another_owner_out(scene):
    tried = messages(scene)
    before = scene.hub.events(scene.room)
    assert tried.keys() == {kind.model_fields["type"].default for kind in HANDLERS}
    with scene.hub.link("eve") as eve:
        answers = {name: eve.ask(name, **fields) for name, fields in tried.items()}
        assert eve.notice("released")["lease"] == scene.lease
    assert answers.pop("heartbeat")["value"] is None
    assert answers.pop("search")["value"]["agents"] == []
    for name in ("list_rooms", "list_teams", "read_inbox", "read_totals", "list_studies"):
        assert answers.pop(name)["value"] == []
    for name in ("list_erased", "list_certifications", "list_spot_checks", "list_templates"):
        assert answers.pop(name)["value"] == []
    assert answers.pop("issue_ticket")["value"]["role"] == "agent"
    assert {answer["code"] for answer in answers.values()} == {"forbidden", "unknown", "stale"}
    assert scene.hub.events(scene.room) == before


def test_a_link_whose_token_is_revoked_gets_nothing_done_and_is_closed(scene):
    tried = messages(scene)
    before = scene.hub.events(scene.room)
    for name, link in (("ann", scene.ann), ("bob", scene.bob)):
        scene.hub.revoke(name)
        scene.hub.http("audrey", "auditor").get("/hub")  # by now the hub knows
        answers = []
        with pytest.raises(ConnectionClosed, match="4401"):  # noqa: PT012
            answers.extend(link.ask(name, **fields) for name, fields in tried.items())
            link.notice("never")
        assert {answer["code"] for answer in answers} <= {"unauthorized"}
    assert scene.hub.events(scene.room) == before


def test_expiry_closes_links_and_event_streams(scene, monkeypatch):
    scene.hub.token("brief", "auditor", seconds=100)
    url = f"/rooms/{scene.room}/events"
    stream = scene.hub.http("brief").stream("GET", url, headers={"Accept": "text/event-stream"})
    with scene.hub.link("brief") as link, stream as response:
        real_time = time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: real_time() + 101 * 10**9)
        assert b"leased" in response.read()
        with pytest.raises(ConnectionClosed, match="4401"):
            link.receive()
    assert scene.hub.events(scene.room, "ended") == []


def test_an_auditor_reads_everything_and_changes_nothing(scene):
    with scene.hub.link("audrey", "auditor") as auditor:
        answers = {name: auditor.ask(name, **fields) for name, fields in messages(scene).items()}
    assert {name for name, answer in answers.items() if answer["type"] == "granted"} == {
        *("watch", "read_result", "read_events", "read_artifact", "export", "search", "list_rooms"),
        *("read_policy", "audit", "read_account", "alert", "list_erased", "read_originals"),
        *("list_teams", "read_inbox", "read_totals", "issue_ticket", "list_studies", "read_view"),
        *("list_certifications", "list_spot_checks", "list_templates", "list_offshoots"),
        "list_branch_models",
    }


def test_only_the_process_that_holds_a_lease_completes_it(scene):
    move = {"type": "completion", "text": "Done"}
    with scene.hub.link("bob") as twin:
        twin.register("writer", allow=["ann"])
        for other in (twin, scene.ann):
            assert other.ask("complete", lease=scene.lease, move=move)["code"] == "stale"
    assert (
        scene.bob.ask("complete", lease=scene.lease, move=move, actor="@ann")["code"] == "invalid"
    )
    assert scene.bob.ask("complete", lease=scene.lease, move=move)["type"] == "granted"
    assert scene.hub.events(scene.room, "drafted")[0]["actor"] == "a"


def test_a_member_reads_its_room_without_what_is_hidden(scene):
    bob = scene.hub.http("bob")
    room = f"/rooms/{scene.room}"
    assert bob.get(f"{room}/artifacts/{FILE.digest}").content == b"the plan"
    assert bob.get(f"{room}/artifacts/{SECRET.digest}").status_code == 404
    for seen in (
        bob.get(f"{room}/events").text,
        bob.get(f"{room}/export").text,
        json.dumps(scene.brief),
    ):
        assert "plan.txt" in seen
        assert "key.txt" not in seen


def test_a_members_owner_cannot_steer_its_room(scene):
    for verb in ("cancel", "resume"):
        assert scene.hub.http("bob").post(f"/rooms/{scene.room}/{verb}").status_code == 403


def test_a_client_cannot_have_an_agent_check_itself(scene):
    check = {"name": "c", "validator": "v", "kind": "executed"}
    alias = {"v": {"name": "v", "agent": "writer", "part": "other"}}
    assert scene.ann.open("writer", "k1", [check], alias)["code"] == "invalid"


def test_a_client_cannot_dress_up_a_receipt(scene):
    check = {"name": "c", "validator": "v", "kind": "executed"}
    scene.bob.register("critic")
    dressed = {"v": {"name": "v", "agent": "critic", "owner": "root", "operator": True}}
    room = scene.ann.open("writer", "k2", [check], dressed)["value"]["room"]
    charter = scene.hub.events(room, "opened")[0]["body"]["charter"]
    assert charter["members"]["v"]["owner"] == "bob"
    assert not (charter["members"]["v"]["operator"])
    assert charter["checks"][0]["kind"] == "judged"


def test_terms_cannot_name_a_path(scene):
    terms = {
        "check": "python_tests",
        "path": str(write("test_private.py", "assert True").resolve()),
    }
    check = {"name": "c", "validator": "v", "kind": "executed", "terms": terms}
    stock = {"v": {"name": "v", "agent": "validator"}}
    assert scene.ann.open("writer", "k", [check], stock)["code"] == "invalid"


def test_a_handle_stays_its_owners_after_its_card_has_left(scene):
    assert scene.hub.http("bob").delete("/agents/writer").status_code == 204
    with scene.hub.link("eve") as eve:
        for handle in ("writer", "validator", "hub"):
            assert eve.register(handle)["code"] == "forbidden"


def test_the_hubs_own_log_is_no_room(scene):
    assert scene.hub.http("root", "admin").get("/rooms/hub/events").status_code == 404


def test_a_forced_resume_cannot_pass_a_draft_off_as_another_owners(scene):
    check = {"name": "c", "validator": "v", "kind": "rule"}
    room = scene.ann.open(None, "own", [check], {"v": {"name": "v"}})["value"]["room"]
    charter = scene.hub.events(room, "opened")[0]["body"]["charter"] | {"source": "changed"}
    charter["members"]["a"]["agent"] = "writer"
    assert scene.ann.ask("resume", room=room, charter=charter, force=True)["code"] == "conflict"


def test_an_admin_frees_a_handle_and_its_new_owner_gets_none_of_the_old_work(scene):
    scene.bob.ask("register", card={"handle": "writer", "name": "writer"}, capacity=0)
    scene.bob.ask("drop", lease=scene.lease, cause="stopped", reason="")
    assert scene.hub.http("root", "admin").delete("/agents/writer").status_code == 204
    with scene.hub.link("eve") as eve:
        assert eve.register("writer", capacity=5)["type"] == "granted"
        room = eve.open("writer")["value"]["room"]
        assert eve.notice("assignment")["lease"]["room"] == room
    assert len(scene.hub.events(scene.room, "leased")) == 1


def test_a_room_that_does_not_exist_is_unknown_even_to_an_admin(scene):
    with scene.hub.link("root", "admin") as admin:
        for name, fields in messages(scene).items():
            if "room" in fields:
                assert admin.ask(name, **{**fields, "room": "nowhere"})["code"] == "unknown", name
