"""Trying, saving and offering a browser's teams on a served hub."""

import json

import pytest
from support.commands import moothall, write
from support.governance import stored_bytes
from support.hub import RunningHub
from support.machine import until
from support.provider import Answer

TEAM = """# Greets people.
name: greeter
agents:
  a: {{instructions: Say {word}}}
checks: [max_words: 3]
"""


def says_its_word(body):
    prompt = json.dumps(body["messages"])
    return Answer(f"{'Hi' if 'Say Hi' in prompt else 'Hello'} from {body['model']}")


@pytest.fixture
def offer(provider):
    provider.will(says_its_word)
    models = [provider.model(name="small", api_key_env="HOUSE_KEY"), provider.model(name="big")]
    return write("offer.yaml", json.dumps({"roles": ["admin", "agent"], "models": models}))


@pytest.fixture
def hub(serve, offer):
    return serve("--builder", offer, env={"HOUSE_KEY": "sk-house"})


def save(http, word, after=0, text=TEAM):
    body = {"text": text.format(word=word), "team": "greeter" if after else "", "after": after}
    return http.post("/builder/teams", json=body)


def put_on_offer(http, version):
    return http.put("/builder/teams/greeter/offer", json={"version": version}).raise_for_status()


def ask(http, team="greeter", **more):
    return http.post("/rooms?wait=60", json={"team": team, "goal": "Go", **more}).json()


def test_versions_are_offered_kept_by_their_rooms_and_survive_a_restart(hub):
    bob = hub.http("bob", "agent")
    ann = hub.http()
    approved = TEAM.replace("max_words: 3", "approval")
    save(bob, "Hello", text=approved)
    save(bob, "Hi", after=1)
    assert "no agent greeter" in ask(ann)["message"]
    put_on_offer(bob, 1)
    waiting = ask(ann)
    assert put_on_offer(bob, 2).json()["offered"] == 2
    assert ask(ann)["answer"] == "Hi from small"

    hub.kill()
    hub.start()
    assert ask(ann)["answer"] == "Hi from small"
    old = ann.post(f"/rooms/{waiting['room']}/reply?wait=60", json={"text": "Again"}).json()
    assert [draft["text"] for draft in old["drafts"]][:2] == ["Hello from small"] * 2
    assert "has changed" in ann.post(f"/rooms/{old['room']}/branches", json={}).json()["message"]
    put_on_offer(bob, 1)
    assert ask(ann)["status"] == "waiting"

    write("own.yaml", "agents: {g: {hub: greeter}}\nchecks: [contains: Hi]")
    put_on_offer(bob, 2)
    assert (
        moothall("run", "own.yaml", "Go", env=hub.env("ann", "asker")).stdout == "Hi from small\n"
    )
    bob.delete("/builder/teams/greeter").raise_for_status()
    assert ann.get("/teams").json() == bob.get("/builder/teams").json() == []
    assert save(bob, "Anew").json()["versions"][0]["number"] == 3


def test_teams_on_offer_are_held_to_the_offer_of_the_day(hub, offer):
    root = hub.http("root", "admin")
    save(root, "Hi")
    put_on_offer(root, 1)
    other = TEAM.replace("greeter", "other").format(word="Hi, model: big")
    root.post("/builder/teams", json={"text": other})
    root.put("/builder/teams/other/offer", json={"version": 1}).raise_for_status()
    narrower = {"models": json.loads(offer.read_text())["models"][:1], "budget": {"turns": 2}}
    write(offer, json.dumps(narrower))
    hub.kill()
    hub.start()
    [team] = root.get("/teams").json()
    assert (team["card"]["handle"], team["charter"]["budget"]["turns"]) == ("greeter", 2)


def test_a_branch_changes_the_authors_model_and_not_the_judges(hub, provider):
    root = hub.http("root", "admin")
    save(root, "Hi", text=TEAM.replace("max_words: 3", "{{judge: Kind, model: small}}"))
    put_on_offer(root, 1)
    room = ask(hub.http())["room"]
    provider.requests.clear()
    hub.http().post(f"/rooms/{room}/branches?wait=60", json={"model": "big"})
    author, *judge = [request.body["model"] for request in provider.requests]
    assert (author, set(judge)) == ("big", {"small"})


def test_only_an_allowed_role_builds_and_no_key_reaches_it(hub, provider):
    bob = hub.http("bob", "agent")
    text = TEAM.format(word="Hi")
    source = bob.post("/builder/texts", json={"text": text}).json()["source"]
    trial = ask(bob, source)
    assert trial["answer"] == "Hi from small"
    assert provider.requests[0].headers["authorization"] == "Bearer sk-house"
    seen = bob.get("/builder").text + bob.get(f"/rooms/{trial['room']}/events").text
    assert not any(secret in seen for secret in ("sk-house", "HOUSE_KEY", provider.root))

    ann = hub.http()
    for refused in (
        ann.get("/builder"),
        ann.get(f"/builder/texts/{source}"),
        save(ann, "Hi"),
        ann.post("/rooms", json={"team": source, "goal": "Go"}),
        ann.post("/rooms", json={"team": "unlisted-teams", "goal": "Go"}),
    ):
        assert refused.status_code == 403
    assert "offers no team" in ask(ann, "template:code")["message"]
    assert "Line 4" in save(bob, "Hi, python: 'a.py:b'").json()["message"]
    assert "for itself" in save(bob, "Hi", text=TEAM.replace("greeter", "ask")).json()["message"]

    branch = bob.post(f"/rooms/{trial['room']}/branches?wait=60", json={"model": "big"}).json()
    assert branch["answer"] == "Hi from big"


def test_the_policy_applies_as_to_any_team(hub):
    root = hub.http("root", "admin")
    source = save(root, "Hi").json()["versions"][0]["source"]
    put_on_offer(root, 1)
    root.put("/policy", json={"checks": [{"check": "contains", "text": "Bye"}]}).raise_for_status()
    assert [ask(root, team)["status"] for team in (source, "greeter")] == ["rejected"] * 2
    root.put("/policy", json={"models": ["big"]}).raise_for_status()
    assert "models" in ask(root)["reason"]
    root.put("/policy", json={"agents": ["other"]}).raise_for_status()
    assert [ask(root, team)["code"] for team in (source, "greeter")] == ["forbidden"] * 2


def test_cases_compare_versions_and_go_with_their_rooms(hub):
    root = hub.http("root", "admin")
    with_input = f"{TEAM}inputs: {{{{tone: {{{{default: {{word}}}}}}, name: }}}}"
    source = save(root, "Hello", text=with_input).json()["versions"][0]["source"]
    save(root, "Hi", after=1, text=with_input)
    case = ask(root, source, inputs={"name": "Ann"})["room"]
    path = f"/builder/teams/greeter/cases/{case}"
    assert hub.http("bob", "agent").put(path, json={}).status_code == 404
    assert root.put(path, json={"expected": "hello"}).json()["cases"][0]["goal"] == "Go"

    def results(version):
        return root.get(f"/builder/teams/greeter/runs?version={version}").json()

    for version, is_right in ((1, True), (2, False)):
        root.post("/builder/teams/greeter/runs", json={"version": version}).raise_for_status()
        until(lambda: results(version)[0]["status"] == "delivered")  # noqa: B023
        assert results(version)[0]["right"] is is_right
    given = [each["body"]["text"] for each in hub.events(results(2)[0]["room"], "given")]
    assert given == ["Ann", "Hi"]
    root.put(path, json={"expected": "a-private-word"})
    root.delete(f"/rooms/{case}").raise_for_status()
    assert results(1) == results(2) == []
    assert not any(secret in stored_bytes(hub.home) for secret in (b"a-private-word", b'"Ann"'))
    assert root.get("/builder/teams/greeter").json()["cases"] == []


def test_replicas_share_saved_teams_and_let_no_editor_overwrite_another(
    spawn, home, postgres, offer
):
    env = {"MOOTHALL_DB": postgres, "HOUSE_KEY": "sk-house"}
    first, second = (RunningHub(spawn, home, ("--builder", offer), env) for _ in range(2))
    bob = first.http("bob", "agent")
    cy = second.http("cy", "agent")
    save(bob, "Hello")
    assert "saved as greeter already" in save(cy, "Hi").json()["message"]
    assert len(save(cy, "Hi", after=1).json()["versions"]) == 2
    assert "cy has saved version 2" in save(bob, "Bye", after=1).json()["message"]
    put_on_offer(bob, 2)
    first.kill()
    assert ask(second.http())["answer"] == "Hi from small"
