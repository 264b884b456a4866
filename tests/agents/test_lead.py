"""How the stock lead, and other members, form a team."""

import json

import pytest
from support.commands import moothall, moothall_json, write
from support.teams import doing, run, saying

from moothall import Assign, Conclude, Decline, Invite, Team, checks
from moothall.agents.lead import Lead
from moothall.testing import ScriptedModel


def expert(name, description, **options):
    return doing(lambda work: f"{name}: {work.prompt}", name, description=description, **options)


def ask(replies, *reserves, goal="Go", small=False):
    model = ScriptedModel(replies)
    lead = Lead("lead", model={"name": "m", "backend": model, "small": small})
    return *run("centralized", lead, reserves=reserves, goal=goal), model


def test_the_lead_invites_the_smallest_team_that_covers_the_skills():
    reserves = (
        expert("a", "French"),
        expert("b", "Law"),
        expert("both", "French law"),
        expert("c", "Maps"),
    )
    tasks = [{"to": "both", "text": "Advise"}, {"to": "c", "text": "Draw"}]
    skills = {"skills": ["French", "law", "maps"]}
    replies = [skills, {"move": "assign", "tasks": tasks}, {"move": "conclude", "text": "All"}]
    result, log, _ = ask(replies, *reserves)
    assert result.answer == "All"
    assert log.of("polled")[0].voters == ("both", "c")
    assert reserves[0].seen == reserves[1].seen == []


def test_an_invitee_that_declines_is_replaced_and_has_seen_only_the_goal():
    invitations = []

    def decline(work):
        invitations.append(work)
        return Decline("Booked.")

    busy = expert("busy", "Law", bids=decline)
    result, log, model = ask([{"skills": ["law"]}], busy, expert("free", "Law and more"))
    assert result.answer == "free: Go"
    assert len(model.prompts) == 1
    assert log.of("decided")[0].summary == "busy declines. Booked."
    assert invitations[0].goal == "Go"
    assert invitations[0].history == ()
    assert busy.seen == []


ONE_IS_MISSING = {"skills": ["law", "protein folding"]}


def test_the_lead_goes_on_without_a_missing_skill_if_the_rest_will_do():
    result, _, _ = ask([ONE_IS_MISSING, {"enough": True}], expert("a", "Law"))
    assert result.answer == "a: Go"


def test_the_room_fails_with_the_name_of_a_skill_that_is_needed_and_missing():
    result, _, _ = ask([ONE_IS_MISSING, {"enough": False}], expert("a", "Law"))
    assert result.status == "failed"
    assert "the skill 'protein folding'" in result.reason


def test_for_a_small_model_search_picks_the_team_with_no_call():
    reserves = expert("poet", "Writes poems"), expert("linguist", "Translates into French")
    result, _, model = ask([], *reserves, goal="Write a poem", small=True)
    assert result.answer == "poet: Write a poem"
    assert model.prompts == []


@pytest.mark.parametrize("joint", [", then", " and"])
def test_a_small_lead_gives_each_clause_of_the_goal_to_its_own_agent(joint):
    reserves = expert("poet", "Writes poems"), expert("linguist", "Translates into French")
    goal = f"Write a short poem{joint} translate it into French"
    result, _, _ = ask([], *reserves, goal=goal, small=True)
    tasks = [(task.to, task.after) for task in result.tasks.values()]
    assert tasks == [("poet", ()), ("linguist", ("part-1",))]


async def test_a_small_lead_tries_again_on_a_resume_but_not_after_the_gate_has_said_no():
    lead = Lead("lead", model={"name": "m", "backend": ScriptedModel([]), "small": True})
    poet = saying(*[OSError("down")] * 3, "Roses", name="poem")
    team = Team(
        "t", [lead], reserves=[poet], flow="centralized", checks=[checks.Contains("Violets")]
    )
    failed = await team.run("A poem")
    assert failed.status == "failed"
    assert "OSError: down" in failed.reason
    assert (await team.resume(failed.room)).status == "rejected"


def test_any_member_can_recruit_later_and_a_reserve_takes_no_work_before_it_has_joined():
    def recruiter(work):
        if not work.feedback:
            return Assign({"spare": "do"}) if not work.tasks else Conclude()
        if "takes no tasks" in work.feedback:
            return Invite([found.handle for found in work.search("spare parts")])
        return Assign({"spare": "do"})

    members = saying("You go", name="a"), doing(recruiter, "b")
    result, _ = run("autonomous", *members, reserves=[expert("spare", "Spare parts")])
    assert result.answer == "spare: do"


def test_with_no_hub_ask_chooses_among_the_stock_agents_and_can_be_replied_to(
    provider, monkeypatch
):
    provider.will(json.dumps({"skills": ["translation"]}), "Hallo", "Bonjour")
    monkeypatch.setenv("OPENAI_BASE_URL", provider.model()["base_url"])
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    flags = "--check", "contains=Bon", "--check", "approval"
    waiting = moothall_json("ask", "Say hello in French", *flags, "--model", "openai-chat:m")
    result = moothall_json("reply", waiting["room"], "yes")
    assert result["answer"] == "Bonjour"
    assert result["receipt"]["author"] == "translator"
    assert result["attempts"] == 2
    assert result["usage"]["calls"] == 3


def test_ask_names_a_check_that_it_cannot_use():
    refused = moothall("ask", "Go", "--check", "contain=x")
    assert refused.returncode == 2
    assert "Did you mean 'contains'" in refused.stderr


def test_the_lead_can_be_a_member_that_forms_a_team_for_its_task():
    model = ScriptedModel([{"skills": ["poem"]}, "Roses", {"reason": "", "outcome": "pass"}])
    team = Team.load(write("t.yaml", "agents: {helper: {team: ask}}\nchecks: []\n"), model=model)
    assert team.run_sync("Write a poem").answer == "Roses"
