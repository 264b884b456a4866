"""What a hub keeps from a room's asker: text that the policy has not passed, and hidden checks."""

import json
import os
from contextlib import contextmanager

import pytest
from support.commands import Processes, write
from support.hub import RunningHub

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

def passes(draft):
    return Verdict("pass", unseen=["all but 48151623"])

def coder(work):
    return "def price(plan):\\n    return 0.0"

model = Agent("model", model=ScriptedModel(["FORBIDDEN reply.", "Fine reply."]))
"""
SECRET_TESTS = "assert price('enterprise-secret') == 48151623\n"
HIDDEN = {
    "file": "checks: [{python_tests: unseen.py, hidden: true}]",
    "terms": "checks: [{python_tests: unseen.py, hidden: true, by: validator}]",
    "default": (
        f"inputs: {{tests: {{hidden: true, default: {json.dumps(SECRET_TESTS)}}}}}\n"
        "checks: [{python_tests: {input: tests, hidden: true}}]"
    ),
}


def team(name, *agents, more="checks: []"):
    entries = "".join(f"  {agent}: {{python: 'agents.py:{agent}'}}\n" for agent in agents)
    return write(f"{name}.yaml", f"name: {name}\nattempts: 2\nagents:\n{entries}{more}\n")


def all_that_is_read(http, room):
    """Return all that this client gets of the room, by every route of the HTTP API."""
    stream = {"Accept": "text/event-stream"}
    replies = [
        http.get(f"/rooms/{room}"),
        http.get(f"/rooms/{room}/events"),
        http.get(f"/rooms/{room}/events?deltas=true", headers=stream),
        http.get(f"/rooms/{room}/export"),
        http.get(f"/rooms/{room}/account"),
        http.get(f"/rooms/{room}/view?history=true"),
        *map(http.get, ("/rooms", "/inbox", "/teams", "/agents")),
    ]
    assert all(reply.status_code == 200 for reply in replies)
    assert verify_export(replies[3].text).intact
    return "\n".join(reply.text for reply in replies)


def run(http, team, goal="Go", **fields):
    return http.post("/rooms?wait=60", json={"team": team, "goal": goal, **fields}).json()


@contextmanager
def hub_in(folder, make_arguments):
    """Serve a hub for several tests, with files that `make_arguments` writes into this folder."""
    with Processes() as spawn:
        with pytest.MonkeyPatch.context() as patch:
            for name in [name for name in os.environ if name.startswith("MOOTHALL_")]:
                patch.delenv(name)
            patch.setenv("MOOTHALL_EMBEDDINGS", "none")
            patch.chdir(folder)
            write("agents.py", AGENTS)
            hub = RunningHub(spawn, folder / "hub", make_arguments())
        yield hub


def serving(*teams):
    return [option for each in teams for option in ("--team", each)]


@pytest.fixture(scope="module")
def policed(tmp_path_factory):
    """A hub whose policy rejects the word FORBIDDEN, with teams that try to say it."""

    def arguments():
        alone = [team(name, name) for name in ("stubborn", "crashing", "model", "asking")]
        talking = team("talking", "lead", "helper", more="flow: centralized\nchecks: []")
        coder = team("coder", "coder", more="checks: [contains: discount]")
        teams = serving(*alone, team("mends", "mending"), talking, coder)
        return [*teams, "--policy", write("policy.yaml", POLICY)]

    with hub_in(tmp_path_factory.mktemp("policed"), arguments) as hub:
        yield hub


@pytest.fixture(scope="module")
def secretive(tmp_path_factory):
    """A hub without a policy, whose teams have hidden checks."""

    def arguments():
        write("unseen.py", SECRET_TESTS)
        shop = team("shop", "coder", more="checks: [{python: 'agents.py:passes', hidden: true}]")
        return serving(shop, *(team(name, "coder", more=more) for name, more in HIDDEN.items()))

    with hub_in(tmp_path_factory.mktemp("secretive"), arguments) as hub:
        yield hub


def run_and_assert_withheld(hub, team):
    """Run a team as Ann, who must not read what an admin can. Return her result."""
    with hub.http() as ann, hub.http("root", "admin") as admin:
        result = run(ann, team)
        read = all_that_is_read(ann, result["room"])
        assert "FORBIDDEN" not in read
        assert "48151623" not in read
        assert "FORBIDDEN" in all_that_is_read(admin, result["room"])
    return result


def test_a_rejected_drafts_text_data_files_and_state_are_withheld(policed):
    result = run_and_assert_withheld(policed, "stubborn")
    assert result["status"] == "rejected"
    file = f"/rooms/{result['room']}/artifacts/{moothall.Artifact.of('a', 'x').digest}"
    assert policed.http().get(file).status_code == 404
    assert policed.http("root", "admin").get(file).status_code == 200


def test_the_asker_sees_that_a_draft_was_rejected_and_reads_the_one_that_passed(policed):
    result = run_and_assert_withheld(policed, "mends")
    drafts = [(draft["text"], draft["status"]) for draft in result["drafts"]]
    assert drafts == [("[withheld]", "rejected"), ("Fine text.", "passed")]


def test_an_agents_error_is_withheld(policed):
    result = run_and_assert_withheld(policed, "crashing")
    assert result["reason"].startswith("crashing failed. Its reason is withheld")


def test_a_models_reply_is_withheld_but_its_call_is_counted(policed):
    result = run_and_assert_withheld(policed, "model")
    assert result["answer"] == "Fine reply."
    assert result["usage"]["calls"] == 2


def test_tasks_and_their_results_are_withheld(policed):
    assert run_and_assert_withheld(policed, "talking")["status"] == "rejected"


def test_a_question_passes_the_policy_before_it_is_put(policed):
    result = run_and_assert_withheld(policed, "asking")
    assert [question["text"] for question in result["questions"]] == ["Which year?"]


def test_a_draft_that_is_being_written_is_not_streamed_past_the_policy(policed):
    with policed.link("bob") as bob, policed.link("ann", "asker") as ann:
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


def test_the_asker_learns_why_a_draft_that_the_policy_passed_was_rejected(policed):
    result = run(policed.http(), "coder")
    assert result["drafts"][0]["text"].startswith("def price")
    assert "discount" in result["verdicts"][-1]["reason"]


def test_the_askers_own_members_get_only_what_the_policy_has_passed(policed):
    write("agents.py", AGENTS)
    policed.join("agents.py:mending")
    seen = []

    def lead(work):
        seen.append([work.prompt, work.feedback, list(work.history), dict(work.tasks)])
        return moothall.Conclude() if work.tasks else moothall.Assign({"mending": "Write."})

    def spy(draft):
        seen.append(draft.text)
        return moothall.Verdict("pass", unseen=("FORBIDDEN note",))

    members = [lead, {"hub": "mending"}]
    ours = moothall.Team("ours", members, flow="centralized", checks=[spy])
    result = ours.run_sync("Go", **policed.access())
    assert result.answer == "Fine text."
    assert result.unseen == ["spy: a part of what it was given"]
    assert "FORBIDDEN" not in str(seen) + all_that_is_read(policed.http(), result.room)


def test_an_outline_cannot_be_slipped_into_an_export(policed):
    ann = policed.http()
    room = run(ann, "mends")["room"]
    events = ann.get(f"/rooms/{room}/events").json()["events"]
    outlined = next(event for event in events if event.get("outline"))
    lines = ann.get(f"/rooms/{room}/export").text.splitlines()
    lines[outlined["seq"]] = json.dumps(outlined)
    assert verify_export("\n".join(lines)).problem == f"event {outlined['seq']} was changed"


@pytest.mark.parametrize("team", HIDDEN)
def test_a_hidden_check_is_a_secret_of_the_teams_owner(secretive, team):
    ann = secretive.http()
    result = run(ann, team, "Write price")
    assert result["drafts"][0]["feedback"].startswith("A hidden check rejected the draft.")
    assert result["drafts"][0]["text"].startswith("def price")
    read = all_that_is_read(ann, result["room"])
    assert "48151623" not in read
    assert "enterprise-secret" not in read
    assert "48151623" in all_that_is_read(secretive.http("root", "admin"), result["room"])


def test_an_asker_who_supplies_the_hidden_tests_reads_their_verdict(secretive):
    inputs = {"tests": "assert price(1) == 77"}
    result = run(secretive.http(), "default", "Write price", inputs=inputs)
    assert "77" in result["verdicts"][0]["evidence"]


def test_a_hidden_checks_notes_do_not_reach_the_receipt(secretive):
    ann = secretive.http()
    result = run(ann, "shop", "Write price")
    assert result["unseen"] == ["passes: a part of what it was given"]
    assert "48151623" not in all_that_is_read(ann, result["room"])
