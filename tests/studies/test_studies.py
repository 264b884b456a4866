"""Studies: blind comparisons, who may see and label them, and their commands."""

from types import SimpleNamespace

import pytest
from support.commands import moothall, moothall_json, write
from support.teams import ask, doing
from support.threaded_hub import threaded_hubs

from moothall import Artifact, MoothallError, Team, evaluate
from moothall.protocol import requests
from moothall.studies import requests as study_requests
from moothall.studies.pairing import pair_answers

GOALS = [{"goal": f"Goal {n}"} for n in range(24)]


def report_of(name, cases=GOALS, **where):
    team = Team(name, [doing(lambda work: f"{name[0]} on {work.prompt}", "a")], checks=[])
    return evaluate(team, cases, **where)


@pytest.fixture
def hub(spawn, home):
    with threaded_hubs(spawn, home.with_name("hub")) as start_hub:
        yield start_hub()


@pytest.fixture
def study(hub):
    return open_comparison(hub, GOALS[:2])


def open_comparison(hub, goals):
    where = {"hub": hub.url, "token": hub.token("ann", "asker")}
    reports = [report_of(name, goals, **where).trials for name in ("good", "poor")]
    items = [{"room": one.room, "rival": two.room} for one, two in zip(*reports, strict=True)]
    plan = {"title": "t", "sides": ["good", "poor"], "rubric": ["Clear", "Kind"], "items": items}
    hub.token("bob", "asker"), hub.token("bot", "agent")
    opened = hub.http("ann").post("/studies", json={**plan, "raters": ["bob", "bot"]})
    return SimpleNamespace(hub=hub, path=f"/studies/{opened.json()['study']}", plan=plan)


def prefer_good(client, path, **model):
    """Label every item, and return in which place each showed the good answer."""
    places = {}
    while exhibit := client.get(f"{path}/next", params=model).json():
        assert not any(word in str(exhibit) for word in ("good", "poor", "room"))
        places[exhibit["item"]] = place = 1 if exhibit["answers"][0].startswith("g") else 2
        label = {"item": exhibit["item"], "marks": [place, 0], **model}
        assert client.post(f"{path}/labels", json=label).status_code == 204
    return places


def test_a_comparison_is_blind_and_in_each_raters_own_order(hub):
    study = open_comparison(hub, GOALS)
    ann = study.hub.http("ann")
    bob = study.hub.http("bob", "asker")
    hers = prefer_good(ann, study.path)
    his = prefer_good(bob, study.path)
    assert set(hers.values()) == {1, 2}
    assert hers != his
    assert list(hers) != list(his)
    bot = study.hub.http("bot", "agent")
    assert bot.post(f"{study.path}/labels", json={"item": 0, "marks": [0, 0]}).status_code == 403
    for item in range(4):
        bot.post(f"{study.path}/labels", json={"item": item, "marks": [0, 0], "model": "m"})

    found = ann.get(study.path).json()
    assert [
        (s["criterion"], s["by"], s["items"], s["score"]["value"]) for s in found["standings"]
    ] == [
        ("Clear", "person", 24, 1),
        ("Clear", "model", 4, 0.5),
        ("Kind", "person", 24, 0.5),
        ("Kind", "model", 4, 0.5),
    ]
    assert found["agreement"] == [
        {"between": ["person", "person"], "pairs": 48, "same": 1, "kappa": 1},
        {"between": ["person", "model"], "pairs": 16, "same": 0.5, "kappa": -0.3333},
    ]


def test_a_stranger_sees_no_study_and_cannot_open_one_on_its_rooms(study):
    eve = study.hub.http("eve")
    assert eve.get("/studies").json() == []
    assert eve.get(f"{study.path}/next").status_code == 404
    assert eve.post("/studies", json=study.plan).status_code == 404


def test_only_its_owner_sees_the_findings_or_shelves_a_study(study):
    bob = study.hub.http("bob")
    assert bob.get(study.path).status_code == 403
    assert bob.delete(study.path).status_code == 403
    assert study.hub.http("ann").delete(study.path).status_code == 204
    assert bob.get(f"{study.path}/next").status_code == 404


def test_a_label_that_does_not_fit_the_study_is_refused(study):
    for label in (
        {"item": 99, "marks": [1, 1]},
        {"item": 0, "marks": [1]},
        {"item": 0, "marks": [1, 3]},
        {"item": 0, "marks": [1, 1], "modle": "m"},
    ):
        refusal = study.hub.http("bob").post(f"{study.path}/labels", json=label)
        assert refusal.json()["code"] == "invalid"


def test_an_auditor_labels_nothing_unless_named_as_a_rater(study):
    auditor = study.hub.http("audrey", "auditor")
    label = {"item": 0, "marks": [1, 1]}
    assert auditor.post(f"{study.path}/labels", json=label).status_code == 403


def test_a_plan_keeps_only_usable_items_and_names_only_known_raters(study):
    def post(**changes):
        return study.hub.http("ann").post("/studies", json=study.plan | changes)

    first, second = study.plan["items"]
    assert (
        "one same request" in post(items=[{"room": first["room"], "rival": second["rival"]}]).text
    )
    assert "named bbo" in post(raters=["bbo"]).text
    assert post(items=[{"room": ""}]).status_code == 404
    assert post(items=[first, first]).json()["items"] == 1


async def test_nobody_compares_their_own_answer_and_an_erased_one_is_not_shown(sql):
    items = [{"room": trial.room} for trial in report_of("good", GOALS[:2]).trials]
    plan = {"title": "t", "sides": ["good", "people"], "rubric": ["r"], "items": items}
    study = (await ask(study_requests.OpenStudy(key="k", plan=plan))).study
    await ask(requests.Erase(room=items[0]["room"]))
    exhibit = await ask(study_requests.ReadExhibit(study=study))
    assert (exhibit.item, exhibit.answers) == (1, ())
    await ask(study_requests.WriteAnswer(study=study, item=1, text="Mine"))
    assert await ask(study_requests.ReadExhibit(study=study)) is None
    with pytest.raises(MoothallError, match="Someone else"):
        await ask(study_requests.Label(study=study, item=1, marks=[1]))
    shown = await ask(study_requests.ReadExhibit(study=study, model="m"))
    assert sorted(shown.answers) == ["Mine", "g on Goal 1"]


async def test_raters_see_what_was_asked_and_answers_meet_only_their_own_case():
    cases = [
        {
            "goal": "Translate",
            "instruction": "Into French",
            "inputs": {"word": Artifact.of("w.txt", word)},
        }
        for word in ("cat", "dog")
    ]
    report = report_of("good", cases)
    write(
        "people.json",
        '[{"goal": "Translate", "expected": ["chat"]}, {"goal": "Translate", "expected": 0}]',
    )
    sides, items = pair_answers(report, "people.json")
    assert [item.written for item in items] == ["chat", "0"]
    plan = {"title": "t", "sides": sides, "rubric": ["r"], "items": items[:1]}
    study = (await ask(study_requests.OpenStudy(key="k", plan=plan))).study
    exhibit = await ask(study_requests.ReadExhibit(study=study))
    assert exhibit.inputs == {"Instruction": "Into French", "word": "cat"}
    rivals = [{"room": items[0].room, "rival": items[1].room}]
    with pytest.raises(MoothallError, match="one same request"):
        await ask(study_requests.OpenStudy(key="other", plan={**plan, "items": rivals}))


def test_a_study_says_how_many_cases_each_side_has_no_answer_to():
    write("good.json", report_of("good", GOALS[:3]).model_dump_json())
    write("poor.json", report_of("poor", GOALS[:1]).model_dump_json())
    study = moothall("study", "open", "good.json", "--against", "poor.json").stdout.strip()
    assert moothall_json("study", "show", study)["plan"]["unanswered"] == [0, 2]
    assert "withheld or never ran them: 2 cases" in moothall("study", "show", study).stdout


def test_reports_and_peoples_answers_become_studies_that_a_model_can_label(provider):
    for name in ("good", "poor"):
        write(f"{name}.json", report_of(name, GOALS[:3]).model_dump_json())
    write("experts.csv", "goal,expected\nGoal 1,By an expert\nOther,x")
    for against, count in (("poor.json", 3), ("experts.csv", 1)):
        ended = moothall("study", "open", "good.json", "--against", against)
        assert f"{count} of 3 cases" in ended.stderr
    study = moothall("study", "open", "good.json", "--criterion", "Clear").stdout.strip()
    provider.will('{"mark": 5}', "No idea", '{"mark": 4}')
    env = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "k"}
    ended = moothall("study", "label", study, "--model", "openai:gpt-6-luna", env=env)
    assert ended.returncode == 1
    assert "labelled 2 items" in ended.stdout
    assert {label["model"] for label in moothall_json("study", "show", study)["labels"]} == {
        "openai:gpt-6-luna"
    }
    assert moothall("study", "show", study).stdout.split("\n")[2].split()[:4] == [
        "Clear",
        "model",
        "2",
        "4.50",
    ]
    assert [each["left"] for each in moothall_json("study", "list")] == [3, 1, 3]
