import base64
import json
from pathlib import Path

import jsonschema
import pytest
from support import agents
from support.commands import write
from support.machine import until
from support.teams import saying
from websockets import ConnectionClosed, InvalidStatus

from moothall import Team

STREAM = {"Accept": "text/event-stream"}


def test_rooms_are_opened_once_for_each_key_and_listed_in_pages(serve, loud):
    hub = serve("--team", loud)
    http, body = hub.http(), {"goal": "hi", "team": "loud"}

    def post(key, body=body, http=http):
        return http.post("/rooms?wait=30", json=body, headers={"Idempotency-Key": key})

    first, again = post("a"), post("a")
    assert (first.status_code, first.json()["answer"], first.json()["assurance"]) == (
        201,
        "HI",
        ["rule"],
    )
    assert (again.status_code, again.json()) == (200, first.json())
    assert post("a", {**body, "goal": "other"}).status_code == 409
    assert post("a", http=hub.http("eve")).json()["room"] != first.json()["room"]

    rooms = [post(key).json()["room"] for key in "abc"][::-1]
    page = http.get("/rooms?limit=2").json()
    rest = http.get("/rooms", params={"limit": 2, "before": page["next"]}).json()
    assert ([room["room"] for room in page["rooms"] + rest["rooms"]], rest["next"]) == (rooms, None)


def test_a_served_team_takes_inputs_and_says_what_is_wrong_with_them(serve, loud):
    http = serve("--team", loud).http()
    tests = {"name": "t.py", "base64": base64.b64encode("assert X == 1".encode("utf-16")).decode()}
    result = http.post(
        "/rooms?wait=30", json={"goal": "x = 1", "team": "loud", "inputs": {"tests": tests}}
    )
    assert http.get("/nowhere").json()["code"] == "unknown"
    assert result.json()["assurance"] == ["executed", "rule"]
    for body, status, says in [
        ({"goal": "x"}, 422, "Name a `team`"),
        ({"goal": "x", "team": "quiet"}, 404, "no agent quiet"),
        ({"goal": "x", "team": "validator"}, 422, "not a team"),
        ({"goal": "x", "team": "loud", "inputs": {"nmae": "x"}}, 422, "Did you mean 'name'"),
        (
            {"goal": "x", "team": "loud", "files": [{"name": "../x", "base64": ""}]},
            422,
            "relative file name",
        ),
        ({"goal": " ", "team": "loud"}, 422, "goal is empty"),
        ({"goal": "\ud800", "team": "loud"}, 422, "nicode"),
        ({"goal": 1, "team": "loud"}, 422, "body.goal"),
    ]:
        response = http.post(
            "/rooms", content=json.dumps(body), headers={"Content-Type": "application/json"}
        )
        assert (response.status_code, says in response.json()["message"]) == (status, True), (
            response.text
        )


def test_an_event_stream_resumes_from_its_cursor(serve):
    write("slow.yaml", f"agents: {{a: {{python: '{agents.__file__}:sleeper'}}}}\nchecks: []")
    http = serve("--team", "slow.yaml").http()
    url = f"/rooms/{http.post('/rooms', json={'goal': 'Go', 'team': 'slow'}).json()['room']}/events"

    def events_in(response):
        return (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: "))

    with http.stream("GET", url, headers=STREAM) as response:
        stream = events_in(response)
        seen = [next(stream), next(stream)]
    with http.stream("GET", url, headers={**STREAM, "Last-Event-ID": "2"}) as response:
        Path("go").touch()
        seen += events_in(response)
    assert (seen, seen[-1]["kind"]) == (http.get(url).json()["events"], "ended")
    assert http.get(url, params={"after": 1, "limit": 2}).json() == {"events": seen[1:3], "next": 3}


def test_each_limit_is_named_in_its_refusal(serve):
    limits = {"message_mb": 1, "artifact_mb": 0.001, "rooms": 2, "connections": 2, "agents": 2}
    hub = serve(*(f"--limit={name}={value}" for name, value in limits.items()))
    big = {"name": "f", "digest": "0" * 64, "size": 2000, "media_type": "x"}
    with hub.link("bob") as link:
        assert ["agents=2" in str(link.register(name)) for name in "abc"] == [False, False, True]
        assert (
            "artifact_mb=0.001"
            in link.open("a", inputs=[{"name": "f", "artifact": big}])["message"]
        )
        assert "nesting=64" in link.ask("search", query=json.loads("[" * 70 + "]" * 70))["message"]
        assert "values=50000" in link.ask("search", query=[0] * 60_000)["message"]
        assert ["rooms=2" in str(link.open("a", key)) for key in "xyzx"] == [
            False,
            False,
            True,
            False,
        ]
        with hub.link("bob"), pytest.raises(InvalidStatus) as refusal, hub.link("bob"):
            pass
        assert b"connections=2" in refusal.value.response.body
        # The hub hangs up on the frame's header, so a busy client may miss the reason.
        with pytest.raises(ConnectionClosed, match=r"1009.*1000000|no close frame"):
            link.open("a", goal="x" * 1_100_000)
    for content, says in [
        (b"x" * 1_100_000, "message_mb=1"),
        (iter([b"x" * 600_000] * 2), "message_mb=1"),
        (b"[" * 5000, "nesting"),
    ]:
        response = hub.http().post("/rooms", content=content)
        assert (response.status_code, says in response.text) == (413, True)


def test_one_tokens_rate_does_not_slow_another(serve):
    hub = serve("--limit", "rate=2")
    http = hub.http()
    refused = until(lambda: (response := http.get("/rooms")).status_code == 429 and response)
    assert ("rate=2" in refused.text, refused.headers["Retry-After"]) == (True, "1")
    assert hub.http("eve").get("/rooms").status_code == 200


def test_a_result_that_is_too_large_fails_its_task_with_the_limits_name(serve):
    hub = serve("--limit", "message_mb=0.1")
    result = Team("t", [saying("x" * 200_000)], checks=[]).run_sync("Go", **hub.access())
    assert (result.status, "message_mb=0.1" in result.reason) == ("failed", True)


def test_a_malformed_frame_harms_only_its_sender_and_the_schema_fits_the_wire(serve):
    hub = serve()
    schema = json.loads(
        (Path(__file__).parents[2] / "docs/reference/protocol.schema.json").read_text()
    )
    frames = [
        "",
        "{",
        "[]",
        "null",
        b"\xff\xfe",
        '{"type": "dance"}',
        '{"type": "watch"}',
        "[" * 9999,
    ]
    frames += ['{"type": "search", "query": "\\ud800"}', '{"type": "search", "limit": 1e999}']
    with hub.link("bob") as bob, hub.link("eve") as eve:
        bob.register("a")
        room = eve.open("a")["value"]["room"]
        assignment = bob.notice("assignment")
        for frame in frames:
            eve.ws.send(frame)
            assert eve.notice("refused")["code"] in ("invalid", "limit"), frame
        complete = {"lease": assignment["lease"], "move": {"type": "completion", "text": "Fine"}}
        for data in (float("nan"), float("inf")):
            assert (
                bob.ask("complete", **{**complete, "move": {"type": "completion", "data": data}})[
                    "code"
                ]
                == "invalid"
            )
        reply = bob.ask("complete", **complete)
        assert eve.ask("read_result", room=room)["value"]["answer"] == "Fine"
    for message in (bob.welcome, assignment, reply, {"type": "complete", **complete}):
        jsonschema.validate(message, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"type": "complete"}, schema)
