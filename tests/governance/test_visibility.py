"""What a hub keeps from a room's asker: text that the policy has not passed, and hidden checks."""

import json

import pytest
from support.commands import write

import moothall
from moothall.protocol.log.verify import verify_export

POLICY = "checks:\n  - regex: '(?s)^(?!.*FORBI[D]DEN)'\n  - contains: '.'\n"
AGENTS = """
import moothall
from moothall import Agent, Artifact, Assign, Completion, Conclude, Say, Verdict
from moothall.testing import ScriptedModel

def stubborn(work):
    work.state.set("FORBIDDEN key", "FORBIDDEN value")
    return Completion("FORBIDDEN text", {"n": 48151623}, (Artifact.of("FORBIDDEN.txt", "x"),))

def mending(work):
    return "FORBIDDEN text." if work.attempt == 1 else "Fine text."

def asking(work):
    return work.ask("FORBIDDEN question" if work.attempt == 1 else "Which year?") + "."

def crashing(work):
    raise ValueError("FORBIDDEN error")

def lead(work):
    return Conclude() if work.tasks else Assign({"helper": "Write FORBIDDEN things"})

def helper(work):
    return "FORBIDDEN result."

def coder(work):
    return "def price(plan):\\n    return 0.0"

model = Agent("model", model=ScriptedModel(["FORBIDDEN reply.", "Fine reply."]))
"""


def team(name, *agents, more="checks: []"):
    entries = "".join(f"  {agent}: {{python: 'agents.py:{agent}'}}\n" for agent in agents)
    return write(f"{name}.yaml", f"name: {name}\nattempts: 2\nagents:\n{entries}{more}\n")


def all_that_is_read(http, room):
    """By every route of the HTTP API."""
    stream = {"Accept": "text/event-stream"}
    replies = [
        http.get(f"/rooms/{room}"),
        http.get(f"/rooms/{room}/events"),
        http.get(f"/rooms/{room}/events?deltas=true", headers=stream),
        http.get(f"/rooms/{room}/export"),
        http.get(f"/rooms/{room}/account"),
        *map(http.get, ("/rooms", "/inbox", "/teams", "/agents")),
    ]
    assert all(reply.status_code == 200 for reply in replies)
    assert verify_export(replies[3].text).intact
    return "\n".join(reply.text for reply in replies)


@pytest.fixture
def policed(serve):
    write("agents.py", AGENTS)

    def start(*teams):
        options = (option for each in teams for option in ("--team", each))
        return serve(*options, "--policy", write("policy.yaml", POLICY))

    return start


def test_nothing_that_the_policy_has_not_passed_reaches_the_asker(policed):
    alone = ("stubborn", "mending", "crashing", "model")
    talking = team("talking", "lead", "helper", more="flow: centralized\nchecks: []")
    hub = policed(*(team(name, name) for name in alone), talking)
    ann, admin, results = hub.http(), hub.http("root", "admin"), {}
    for name in (*alone, "talking"):
        result = results[name] = ann.post(
            "/rooms?wait=60", json={"team": name, "goal": "Go"}
        ).json()
        read = all_that_is_read(ann, result["room"])
        assert "FORBIDDEN" not in read
        assert "48151623" not in read
        assert "FORBIDDEN" in all_that_is_read(admin, result["room"])

    assert results["stubborn"]["status"] == results["talking"]["status"] == "rejected"
    assert results["crashing"]["reason"].startswith("crashing failed. Its reason is withheld")
    assert results["model"]["answer"] == "Fine reply."
    assert results["model"]["usage"]["calls"] == 2
    drafts = [(draft["text"], draft["status"]) for draft in results["mending"]["drafts"]]
    assert drafts == [("[withheld]", "rejected"), ("Fine text.", "passed")]
    file = f"/rooms/{results['stubborn']['room']}/artifacts/{moothall.Artifact.of('a', 'x').digest}"
    assert (ann.get(file).status_code, admin.get(file).status_code) == (404, 200)


def test_a_draft_that_is_being_written_is_not_streamed_past_the_policy(policed):
    hub = policed()
    with hub.link("bob") as bob, hub.link("ann", "asker") as ann:
        bob.register("writer")
        room = ann.open("writer")["value"]["room"]
        ann.ask("watch", room=room)
        lease = bob.notice("assignment")["lease"]
        bob.ask("stream", lease=lease, text="FORBIDDEN beginning")
        bob.ask("complete", lease=lease, move={"type": "completion", "text": "Fine end."})
        heard = [ann.receive()]
        while heard[-1]["type"] != "watched":
            heard.append(ann.receive())
    assert "Fine end." in json.dumps(heard)
    assert "FORBIDDEN" not in json.dumps(heard)


def test_a_question_passes_the_policy_before_it_is_put(policed):
    ann = policed(team("asking", "asking")).http()
    result = ann.post("/rooms?wait=60", json={"team": "asking", "goal": "Go"}).json()
    assert [question["text"] for question in result["questions"]] == ["Which year?"]
    assert "FORBIDDEN" not in all_that_is_read(ann, result["room"])


def test_the_asker_learns_why_a_draft_that_the_policy_passed_was_rejected(policed):
    ann = policed(team("coder", "coder", more="checks: [contains: discount]")).http()
    result = ann.post("/rooms?wait=60", json={"team": "coder", "goal": "Go"}).json()
    assert result["drafts"][0]["text"].startswith("def price")
    assert "discount" in result["verdicts"][-1]["reason"]


def test_the_askers_own_members_get_only_what_the_policy_has_passed(policed):
    hub, seen = policed(), []
    hub.join("agents.py:mending")

    def lead(work):
        seen.append([work.prompt, work.feedback, list(work.history), dict(work.tasks)])
        return moothall.Conclude() if work.tasks else moothall.Assign({"mending": "Write."})

    def spy(draft):
        seen.append(draft.text)
        return moothall.Verdict("pass", unseen=("FORBIDDEN note",))

    members = [lead, {"hub": "mending"}]
    ours = moothall.Team("ours", members, flow="centralized", checks=[spy])
    result = ours.run_sync("Go", **hub.access())
    assert result.answer == "Fine text."
    assert result.unseen == ["spy: a part of what it was given"]
    assert "FORBIDDEN" not in str(seen) + all_that_is_read(hub.http(), result.room)


SECRET_TESTS = "assert price('enterprise-secret') == 48151623\n"
HIDDEN = {
    "file": "checks: [{python_tests: unseen.py, hidden: true}]",
    "terms": "checks: [{python_tests: unseen.py, hidden: true, by: validator}]",
    "default": (
        f"inputs: {{tests: {{hidden: true, default: {json.dumps(SECRET_TESTS)}}}}}\n"
        "checks: [{python_tests: {input: tests, hidden: true}}]"
    ),
}


def test_a_hidden_check_belongs_to_whoever_supplied_it(serve):
    write("agents.py", AGENTS)
    write("unseen.py", SECRET_TESTS)
    teams = [team(name, "coder", more=more) for name, more in HIDDEN.items()]
    hub = serve(*(option for each in teams for option in ("--team", each)))
    ann, admin = hub.http(), hub.http("root", "admin")
    for name in HIDDEN:
        result = ann.post("/rooms?wait=60", json={"team": name, "goal": "Write price"}).json()
        assert result["drafts"][0]["feedback"].startswith("A hidden check rejected the draft.")
        assert result["drafts"][0]["text"].startswith("def price")
        read = all_that_is_read(ann, result["room"])
        assert "48151623" not in read
        assert "enterprise-secret" not in read
        assert "48151623" in all_that_is_read(admin, result["room"])

    own = {"team": "default", "goal": "Write price", "inputs": {"tests": "assert price(1) == 77"}}
    assert "77" in ann.post("/rooms?wait=60", json=own).json()["verdicts"][0]["evidence"]


def test_an_outline_cannot_be_slipped_into_an_export(policed):
    ann = policed(team("mending", "mending")).http()
    room = ann.post("/rooms?wait=60", json={"team": "mending", "goal": "Go"}).json()["room"]
    events = ann.get(f"/rooms/{room}/events").json()["events"]
    outlined = next(event for event in events if event.get("outline"))
    lines = ann.get(f"/rooms/{room}/export").text.splitlines()
    lines[outlined["seq"]] = json.dumps(outlined)
    assert verify_export("\n".join(lines)).problem == f"event {outlined['seq']} was changed"


def test_a_hidden_checks_notes_do_not_reach_the_receipt(serve):
    passes = "def passes(draft):\n    return Verdict('pass', unseen=['all but 48151623'])\n"
    write("agents.py", AGENTS + passes)
    more = "checks: [{python: 'agents.py:passes', hidden: true}]\n"
    ann = serve("--team", team("shop", "coder", more=more)).http()
    result = ann.post("/rooms?wait=60", json={"team": "shop", "goal": "Write price"}).json()
    assert result["unseen"] == ["passes: a part of what it was given"]
    assert "48151623" not in all_that_is_read(ann, result["room"])
