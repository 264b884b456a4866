"""How the stock lead, and other members, form a team."""

import json

import pytest
from support.commands import moothall, moothall_json, write
from support.teams import doing, run, saying

from moothall import Assign, Conclude, Decline, Invite, Say, Team
from moothall.agents.lead import Lead
from moothall.testing import ScriptedModel


def expert(name, description, **options):
    return doing(lambda work: f"{name}: {work.prompt}", name, description=description, **options)


def ask(replies, *reserves, goal="Go", small=False):
    model = ScriptedModel(replies)
    lead = Lead("lead", model={"name": "m", "backend": model, "small": small})
    return *run("collaborative", lead, reserves=reserves, goal=goal), model


@pytest.mark.parametrize("small", [False, True])
def test_the_lead_names_the_skills_reads_the_cards_and_chooses(small):
    reserves = (
        expert("a", "French"),
        expert("b", "Law"),
        expert("both", "French law"),
        expert("c", "Maps"),
    )
    tasks = [{"to": "both", "text": "Advise"}, {"to": "c", "text": "Draw"}]
    replies = [
        {"skills": ["French", "law", "maps"]},
        {"french": "both", "law": "both", "maps": "c"},
        {"move": "assign", "tasks": tasks, **({"in_order": False} if small else {})},
        {"move": "deliver", "names": ["c", "both"]},
    ]
    result, log, model = ask(replies, *reserves, small=small)
    assert "both: French law" in model.prompts[1]
    assert log.of("polled")[0].voters == ("both", "c")
    assert result.answer == "c: Draw\n\nboth: Advise"
    assert reserves[0].seen == reserves[1].seen == []


def test_an_invitee_that_declines_is_replaced_and_has_seen_only_the_goal():
    invitations = []

    def decline(work):
        invitations.append(work)
        return Decline("Booked.")

    busy = expert("busy", "Law", bids=decline)
    replies = [{"skills": ["law"]}, {"agent": "busy"}]
    result, log, model = ask(replies, busy, expert("free", "Law and more"))
    assert result.answer == "free: Go"
    assert len(model.prompts) == 2
    assert log.of("decided")[0].summary == "busy declines. Booked."
    assert invitations[0].goal == "Go"
    assert invitations[0].history == ()
    assert busy.seen == []


def test_an_invitee_is_replaced_once_although_another_was_found_for_its_skills_too():
    busy = expert("busy", "Law and maps", bids=lambda work: False)
    reserves = busy, expert("surveyor", "Maps and law"), expert("free", "Law")
    replies = [
        {"skills": ["law", "maps"]},
        {"law": "busy", "maps": "surveyor"},
        {"agent": "free"},
        {"move": "conclude", "text": "Done"},
    ]
    result, log, _ = ask(replies, *reserves)
    assert [poll.voters for poll in log.of("polled")] == [("busy", "surveyor"), ("free",)]
    assert result.answer == "Done"


ONE_IS_MISSING = {"skills": ["law", "protein folding"]}


def test_the_lead_goes_on_without_a_missing_skill_if_the_rest_will_do():
    result, _, _ = ask([ONE_IS_MISSING, {"agent": "a"}], expert("a", "Law"))
    assert result.answer == "a: Go"


def test_the_room_fails_with_the_name_of_a_skill_that_is_needed_and_missing():
    choice = {"agent": "a", "lacking": ["protein folding"]}
    result, _, _ = ask([ONE_IS_MISSING, choice], expert("a", "Law"))
    assert result.status == "failed"
    assert "the skill 'protein folding'" in result.reason


def test_where_one_agent_is_enough_it_gets_the_goal_and_nobody_talks():
    reserves = expert("poet", "Writes poems"), expert("linguist", "Translates into French")
    result, _, model = ask([{"skills": ["poems"]}], *reserves, goal="Write a poem", small=True)
    assert result.answer == "poet: Write a poem"
    assert len(model.prompts) == 1


def test_an_agent_that_fits_the_goal_is_found_although_the_skill_is_badly_put():
    replies = [{"skills": ["rain"]}, {"agent": "poet"}]
    result, _, _ = ask(replies, expert("poet", "Writes poems"), goal="A poem on rain", small=True)
    assert result.answer == "poet: A poem on rain"


def test_a_capable_lead_may_give_a_skill_to_an_agent_that_was_found_for_another():
    replies = [{"skills": ["law", "maps"]}, {"law": "lawyer", "maps": "lawyer"}]
    result, _, _ = ask(replies, expert("lawyer", "Law"), expert("surveyor", "Maps"))
    assert result.answer == "lawyer: Go"


def test_a_small_lead_leaves_a_mere_step_to_the_agent_that_fits_the_whole_goal():
    reserves = expert("poet", "Writes poems"), expert("planner", "Plans a long meeting")
    skills = {"skills": ["poems", "short meeting notes"]}
    replies = [skills, {"poems": "poet", "short-meeting-notes": "planner"}]
    replies.append({"poems": "poet", "short-meeting-notes": "poet"})
    result, log, _ = ask(replies, *reserves, goal="Write poems", small=True)
    assert log.of("polled")[0].voters == ("poet",)
    assert result.answer == "poet: Write poems"


def test_a_small_lead_can_have_each_task_build_on_those_before_it():
    reserves = expert("poet", "Writes poems"), expert("linguist", "Translates into French")
    tasks = [{"to": "poet", "text": "Write"}, {"to": "linguist", "text": "Translate"}]
    replies = [
        {"skills": ["poems", "French"]},
        {"poems": "poet", "french": "linguist"},
        {"move": "assign", "tasks": tasks, "in_order": True},
        {"move": "deliver", "names": ["part-2"]},
    ]
    result, _, _ = ask(replies, *reserves, small=True)
    order = [(task.to, task.after) for task in result.tasks.values()]
    assert order == [("poet", ()), ("linguist", ("part-1",))]
    assert result.answer == "linguist: Translate"


BOTH_ARE_INVITED = {"skills": ["law", "maps"]}, {"law": "lawyer", "maps": "surveyor"}
ASKS_THE_LAWYER = {"move": "say", "text": "Whose is the field?", "to": "lawyer"}


def test_the_members_of_a_formed_team_ask_each_other_and_only_the_lead_concludes():
    def advise(work):
        if work.history[-1].speaker == "lead":
            return Say("Which side of the fence is it on?", to="surveyor")
        return Say(f"Ann owns what lies {work.history[-1].text}", to="lead")

    lawyer = doing(advise, "lawyer", description="Law")
    surveyor = doing(lambda _: Say("north", to="lawyer"), "surveyor", description="Maps")
    replies = [*BOTH_ARE_INVITED, ASKS_THE_LAWYER, {"move": "conclude", "text": "Ann's"}]
    result, log, model = ask(replies, lawyer, surveyor)
    assert log.speakers[-4:] == ["lawyer", "surveyor", "lawyer", "lead"]
    assert "Ann owns what lies north" in model.prompts[-1]
    assert "conclude" not in lawyer.seen[0].moves
    assert result.answer == "Ann's"


def test_the_hub_stops_members_who_talk_in_a_circle():
    lawyer = doing(lambda _: Say("Ask the surveyor", to="surveyor"), "lawyer", description="Law")
    surveyor = doing(lambda _: Say("Ask the lawyer", to="lawyer"), "surveyor", description="Maps")
    replies = [*BOTH_ARE_INVITED, ASKS_THE_LAWYER, {"move": "conclude", "text": "Unknown"}]
    result, log, _ = ask(replies, lawyer, surveyor)
    assert result.answer == "Unknown"
    assert len(log.speakers) < 12


def test_a_task_that_a_member_gives_the_lead_goes_to_a_new_sub_team():
    def advise(work):
        if not work.tasks:
            return Assign({"lead": "Translate the deed"})
        return Say(work.tasks["lead"].answer, to="lead")

    reserves = (
        doing(advise, "lawyer", description="Law"),
        expert("surveyor", "Maps"),
        expert("linguist", "Latin"),
    )
    replies = [
        *BOTH_ARE_INVITED,
        ASKS_THE_LAWYER,
        {"skills": ["Latin"]},
        {"move": "deliver", "names": ["lead"]},
    ]
    result, _, _ = ask(replies, *reserves)
    assert result.answer == "linguist: Translate the deed"
    assert len(result.children) == 1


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
    verdict = {"reason": "", "outcome": "pass"}
    model = ScriptedModel([{"skills": ["poem"]}, {"agent": "writer"}, "Roses", verdict])
    team = Team.load(write("t.yaml", "agents: {helper: {team: ask}}\nchecks: []\n"), model=model)
    assert team.run_sync("Write a poem").answer == "Roses"


def test_a_lead_that_a_member_names_to_speak_after_a_task_can_conclude():
    lead = saying(Say("Find it", to="a"), Conclude(task="b"))
    team = Team(
        "t",
        {"lead": lead, "a": saying(Assign({"b": "Look"}, to="lead")), "b": saying("Found")},
        flow="collaborative",
        checks=[],
    )
    result = team.run_sync("Go")
    assert (result.answer, len(lead.seen)) == ("Found", 2)
