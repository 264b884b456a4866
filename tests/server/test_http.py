"""The HTTP API: opening, listing and streaming rooms, its limits, and malformed input."""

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


@pytest.fixture
def hub(start_hub, loud):
    return start_hub(teams=[loud])


def post(http, key, goal="hi"):
    body = {"goal": goal, "team": "loud"}
    return http.post("/rooms?wait=30", json=body, headers={"Idempotency-Key": key})


def test_a_goal_gets_its_checked_answer(hub):
    response = post(hub.http(), "a")
    assert response.status_code == 201
    assert (response.json()["answer"], response.json()["assurance"]) == ("HI", ["rule"])


def test_an_owners_key_opens_one_room(hub):
    first = post(hub.http(), "a")
    again = post(hub.http(), "a")
    assert (again.status_code, again.json()) == (200, first.json())
    assert post(hub.http(), "a", goal="other").status_code == 409
    assert post(hub.http("eve"), "a").json()["room"] != first.json()["room"]


def test_rooms_are_listed_newest_first_in_pages(hub):
    http = hub.http()
    opened = [post(http, key).json()["room"] for key in "abc"]
    page = http.get("/rooms?limit=2").json()
    rest = http.get("/rooms", params={"limit": 2, "before": page["next"]}).json()
    assert [room["room"] for room in page["rooms"] + rest["rooms"]] == opened[::-1]
    assert rest["next"] is None


def test_a_served_team_takes_a_file_as_an_input(hub):
    tests = {"name": "t.py", "base64": base64.b64encode("assert X == 1".encode("utf-16")).decode()}
    body = {"goal": "x = 1", "team": "loud", "inputs": {"tests": tests}}
    assert hub.http().post("/rooms?wait=30", json=body).json()["assurance"] == ["executed", "rule"]


def test_a_bad_request_is_told_what_is_wrong(hub):
    http = hub.http()
    assert http.get("/nowhere").json()["code"] == "unknown"
    escaping = {"name": "../x", "base64": ""}
    for body, status, message in [
        ({"goal": "x"}, 422, "Name a `team`"),
        ({"goal": "x", "team": "quiet"}, 404, "no agent quiet"),
        ({"goal": "x", "team": "validator"}, 422, "not a team"),
        ({"goal": "x", "team": "loud", "inputs": {"nmae": "x"}}, 422, "Did you mean 'name'"),
        ({"goal": "x", "team": "loud", "files": [escaping]}, 422, "relative file name"),
        ({"goal": " ", "team": "loud"}, 422, "goal is empty"),
        ({"goal": "\ud800", "team": "loud"}, 422, "nicode"),
        ({"goal": 1, "team": "loud"}, 422, "body.goal"),
    ]:
        headers = {"Content-Type": "application/json"}
        response = http.post("/rooms", content=json.dumps(body), headers=headers)
        assert response.status_code == status, response.text
        assert message in response.json()["message"]


def test_a_rooms_view_keeps_up_with_its_log_and_equals_the_sum_of_its_history(start_hub):
    hub = start_hub()
    with hub.link("bob") as bob, hub.link("ann", "asker") as ann:
        bob.register("writer")
        room = ann.open("writer")["value"]["room"]
        lease = bob.notice("assignment")["lease"]
        at_work = hub.http().get(f"/rooms/{room}/view").json()["view"]
        bob.ask("complete", lease=lease, move={"type": "completion", "text": "Done"})
    at_end = hub.http().get(f"/rooms/{room}/view").json()["view"]
    assert [job["member"] for job in at_work["working"]] == ["a"]
    assert (at_end["status"], at_end["working"]) == ("delivered", [])

    view = {}
    views = []
    for changes in hub.http().get(f"/rooms/{room}/view?history=true").json()["history"]:
        view = view | changes
        views.append(view)
    assert [views[at_work["seq"] - 1], views[-1]] == [at_work, at_end]


def test_an_event_stream_resumes_from_its_cursor(start_hub):
    write("slow.yaml", f"agents: {{a: {{python: '{agents.__file__}:sleeper'}}}}\nchecks: []")
    http = start_hub(teams=["slow.yaml"]).http()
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


def test_each_limit_on_what_an_owner_holds_is_named_in_its_refusal(start_hub):
    hub = start_hub(rooms=2, connections=2, agents=2)
    with hub.link("bob") as link:
        assert ["agents=2" in str(link.register(name)) for name in "abc"] == [False, False, True]
        refused = ["rooms=2" in str(link.open("a", key)) for key in "xyzx"]
        assert refused == [False, False, True, False]  # the last one finds its room again
        with hub.link("bob"), pytest.raises(InvalidStatus) as refusal, hub.link("bob"):
            pass
        assert b"connections=2" in refusal.value.response.body


def test_each_limit_on_a_message_is_named_in_its_refusal(start_hub):
    hub = start_hub(message_mb=1, artifact_mb=0.001)
    big = {
        "name": "f",
        "artifact": {"name": "f", "digest": "0" * 64, "size": 2000, "media_type": "x"},
    }
    with hub.link("bob") as link:
        link.register("a")
        assert "artifact_mb=0.001" in link.open("a", inputs=[big])["message"]
        assert "nesting=64" in link.ask("search", query=json.loads("[" * 70 + "]" * 70))["message"]
        assert "values=50000" in link.ask("search", query=[0] * 60_000)["message"]
    for content, limit in [
        (b"x" * 1_100_000, "message_mb=1"),
        (iter([b"x" * 600_000] * 2), "message_mb=1"),
        (b"[" * 5000, "nesting"),
    ]:
        response = hub.http().post("/rooms", content=content)
        assert response.status_code == 413
        assert limit in response.text


def test_a_frame_over_the_limit_closes_its_link(serve):
    hub = serve("--limit", "message_mb=1")
    # The hub hangs up on the frame's header, so a busy client may miss the reason.
    closed = pytest.raises(ConnectionClosed, match=r"1009.*1000000|no close frame")
    with hub.link("bob") as link, closed:
        link.open("a", goal="x" * 1_100_000)


def test_one_tokens_rate_does_not_slow_another(start_hub):
    hub = start_hub(rate=2)
    http = hub.http()
    refused = until(lambda: (response := http.get("/rooms")).status_code == 429 and response)
    assert "rate=2" in refused.text
    assert refused.headers["Retry-After"] == "1"
    assert hub.http("eve").get("/rooms").status_code == 200


def test_a_result_that_is_too_large_fails_its_task_with_the_limits_name(start_hub):
    hub = start_hub(message_mb=0.1)
    result = Team("t", [saying("x" * 200_000)], checks=[]).run_sync("Go", **hub.access())
    assert result.status == "failed"
    assert "message_mb=0.1" in result.reason


def test_a_malformed_frame_harms_only_its_sender(start_hub):
    hub = start_hub()
    frames = ["", "{", "[]", "null", b"\xff\xfe", '{"type": "dance"}', '{"type": "watch"}']
    frames += ["[" * 9999, '{"type": "search", "query": "\\ud800"}']
    frames += ['{"type": "search", "limit": 1e999}']
    with hub.link("bob") as bob, hub.link("eve") as eve:
        bob.register("a")
        room = eve.open("a")["value"]["room"]
        lease = bob.notice("assignment")["lease"]
        for frame in frames:
            eve.ws.send(frame)
            assert eve.notice("refused")["code"] in ("invalid", "limit"), frame
        for data in (float("nan"), float("inf")):
            move = {"type": "completion", "data": data}
            assert bob.ask("complete", lease=lease, move=move)["code"] == "invalid"
        bob.ask("complete", lease=lease, move={"type": "completion", "text": "Fine"})
        assert eve.ask("read_result", room=room)["value"]["answer"] == "Fine"


def test_the_published_schema_fits_what_goes_over_the_link(start_hub):
    hub = start_hub()
    with hub.link("bob") as bob:
        bob.register("a")
        bob.open("a")
        assignment = bob.notice("assignment")
        complete = {"lease": assignment["lease"], "move": {"type": "completion", "text": "Fine"}}
        reply = bob.ask("complete", **complete)
    schema = Path(__file__).parents[2] / "docs/reference/protocol.schema.json"
    validator = jsonschema.Draft202012Validator(json.loads(schema.read_text()))
    validator.check_schema(validator.schema)
    for message in (bob.welcome, assignment, reply, {"type": "complete", **complete}):
        validator.validate(message)
    assert not validator.is_valid({"type": "complete"})
