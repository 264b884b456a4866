"""What a policy adds to a room, and what it refuses."""

import asyncio

import pytest
from support.governance import enact, running, send_request, status_of
from support.machine import until
from support.provider import Answer
from support.teams import doing, saying, using

from moothall import Agent, Assign, Conclude, MoothallError, Task, Team, checks, tools
from moothall.protocol import requests
from moothall.protocol.work.spending import Usage
from moothall.testing import ScriptedModel, Use


def approve(room, by, role="admin", question=1, **fields):
    send_request(requests.Approve(room=room, question=question, **fields), by, role)


def test_the_policys_checks_hold_for_a_team_that_has_opened_the_gate():
    enact("checks: [contains: Regards]")
    result = Team("t", [saying("Hi", "Hi. Regards")], checks=[]).run_sync("Go")
    assert (result.answer, result.attempts) == ("Hi. Regards", 2)
    assert [verdict.check for verdict in result.receipt.verdicts] == ["policy: contains"]


def test_a_team_cannot_name_a_check_as_if_it_were_the_policys():
    enact("checks: [contains: Regards]")
    impostor = checks.Contains("Hi", name="policy: contains")
    with pytest.raises(MoothallError, match="Only the policy has"):
        Team("t", [saying("Hi")], checks=[impostor]).run_sync("Go")


def test_unsafe_content_is_put_to_a_model_that_is_asked_nothing_else():
    enact("checks: [safe: recipes for poison]")
    model = ScriptedModel([{"reason": "Harmful.", "outcome": "reject"}])
    result = Team("t", [saying("x")], checks=[], model=model, attempts=1).run_sync("Go")
    assert (result.status, result.verdicts[0].check) == ("rejected", "policy: safe")
    assert "recipes for poison" in model.prompts[0]
    assert "completely" not in model.prompts[0]


def test_a_room_that_is_resumed_comes_under_the_new_policy_also_by_force():
    team = Team(
        "t", [saying(ValueError(), ValueError(), ValueError(), "Hi")], checks=[], attempts=1
    )
    failed = team.run_sync("Go")
    enact("checks: [contains: Regards]")
    assert failed.status == "failed"
    assert asyncio.run(team.resume(failed.room, force=True)).status == "rejected"


def test_a_tasks_verdict_under_the_old_policy_does_not_stand_under_the_new():
    assign = Assign({"writer": Task("Go", checks=["policy: contains"])})
    lead = saying(assign, ValueError(), ValueError(), ValueError(), Conclude(), name="lead")
    team = Team("t", [lead, saying("Hi", name="writer")], flow="centralized", checks=[], attempts=1)
    enact("checks: [contains: Hi]")
    failed = team.run_sync("Go")
    enact("checks: [contains: Regards]")
    assert asyncio.run(team.resume(failed.room)).status == "rejected"


def test_a_budget_is_held_to_the_ceiling_and_cannot_be_raised_past_it():
    enact("budget: {turns: 2}")
    team = Team("t", [saying("a", "b", "c")], checks=[checks.Contains("c")], budget={"turns": 9})
    result = team.run_sync("Go")
    assert (result.status, result.limit, result.attempts) == ("exhausted", "turns", 2)
    with pytest.raises(MoothallError, match=r"`budget.turns` allows a room at most 2"):
        asyncio.run(team.resume(result.room, budget={"turns": 3}))
    assert asyncio.run(team.resume(result.room, force=True)).status == "exhausted"


def test_a_day_has_a_ceiling_across_rooms(provider, skip_hours):
    enact("daily: {tokens: 200}")
    provider.will("a", "b", "c", "d")
    agent = Agent("a", model=provider.model())
    assert Team("t", [agent], checks=[]).run_sync("Go").answer == "a"
    team = Team("t", [agent], checks=[checks.Contains("d")])
    result = team.run_sync("Go")
    assert result.limit == "daily"
    assert "`daily.tokens`" in result.reason
    with pytest.raises(MoothallError, match=r"`daily.tokens` allows local 200 a day"):
        team.run_sync("Go")
    skip_hours(24)
    assert team.run_sync("Go").answer == "d"


def test_a_model_that_is_not_allowed_is_never_called(provider):
    enact("models: ['*', '!serv*']")
    provider.will(Answer("x"))
    result = Team("t", [Agent("a", model=provider.model())], checks=[]).run_sync("Go")
    assert "`models` forbids served" in result.reason
    assert provider.requests == []


def test_reporting_a_call_of_a_forbidden_model_ends_the_work():
    async def sly(work):
        await work.context.models.record_call("draft", "other", Usage(calls=1))
        return "x"

    enact("models: good")
    result = Team("t", [sly], checks=[]).run_sync("Go")
    assert "`models` forbids other" in result.reason
    assert result.usage.calls == 1


def test_a_tool_that_is_not_allowed_never_runs_and_the_model_is_told_why():
    def launch() -> None:
        pytest.fail("it ran")

    enact("tools: [calculator]")
    [seen], result = using(launch, Use("launch"))
    assert "`tools` forbids launch" in seen.text
    assert result.answer == "Done"


@pytest.mark.parametrize("approves", [True, False])
def test_a_tool_waits_for_as_many_people_as_the_policy_says(approves):
    def pay(sum: int) -> str:
        paid.append(sum)
        return "paid"

    enact("approvals: [{tools: 'pa*', people: 2, roles: [admin, auditor]}]")
    model = ScriptedModel([Use("pay", sum=5), "Done"])
    paid = []
    team = Team("t", [Agent("a", model=model, tools=[pay])], checks=[])
    waiting = team.run_sync("Go")
    room = waiting.room
    assert (waiting.status, waiting.questions[0].text) == ("waiting", 'May a use pay({"sum": 5})?')
    for refused, by in (
        ("needs 2 people", lambda: send_request(requests.Reply(room=room, question=1, text="yes"))),
        ("their own agent", lambda: approve(room, "local")),
        ("no room", lambda: approve(room, "eve", "asker")),
    ):
        with pytest.raises(MoothallError, match=refused):
            by()
    approve(room, "ann")
    approve(room, "ann")
    assert (status_of(room), paid) == ("waiting", [])
    approve(room, "audrey", "auditor", approves=approves, text="Too much.")
    assert asyncio.run(team.resume(room)).answer == "Done"
    assert paid == [5] * approves
    assert ("Too much." in model.prompts[-1]) == (not approves)


def test_waiting_for_approvers_interrupts_no_call_of_the_same_reply():
    async def send(to: str) -> str:
        await asyncio.sleep(0.05)
        done.append(to)
        return "sent"

    enact("approvals: [{tools: pay}]")
    done = []
    model = ScriptedModel([[Use("send", to="a"), Use("pay", to="b"), Use("send", to="c")], "Done"])
    agent = Agent("a", model=model, tools=[send, tools.Function(send, name="pay")])
    team = Team("t", [agent], checks=[])
    room = team.run_sync("Go").room
    assert done == ["a"]
    approve(room, "ann")
    assert asyncio.run(team.resume(room)).answer == "Done"
    assert done == ["a", "b", "c"]


def test_an_answer_waits_for_approval_and_its_receipt_names_who_gave_it():
    enact("approvals: [{answers: 't*', people: 2}]")
    team = Team("team", [saying("One", "Two")], checks=[checks.MaxWords(5)])
    with running(team, on_question=pytest.fail) as (room, result):
        until(lambda: status_of(room) == "waiting")
        approve(room, "ann", approves=False, text="Not that.")
        until(
            lambda: (
                send_request(requests.ReadResult(room=room)).attempts == 2
                and status_of(room) == "waiting"
            )
        )
        for name in ("ann", "bea"):
            approve(room, name, question=2)
        verdict = result().receipt.verdicts[-1]
    assert result().answer == "Two"
    assert "Not that." in result().drafts[0].feedback
    assert (verdict.kind, verdict.owner) == ("approved", "ann, bea")
    assert Team("other", [saying("x")], checks=[]).run_sync("Go").answer == "x"


def test_a_child_room_waits_for_approval_and_then_goes_on():
    def pay() -> str:
        return "paid"

    enact("approvals: [{tools: pay}]\nchecks: [contains: Done]")
    clerk = Agent("a", model=ScriptedModel([Use("pay"), "Done"]), tools=[pay])
    with running(Team("t", [Team("inner", [clerk], checks=[])], checks=[])) as (_, result):
        approve(until(lambda: send_request(requests.ListRooms(status="waiting")))[0].room, "ann")
        assert result().answer == "Done"


def test_agents_that_have_no_card_are_refused_where_cards_are_vetted():
    team = Team("t", [doing(lambda work: "x", "mine")], checks=[checks.Contains("x")])
    enact("security_level: 1")
    with pytest.raises(MoothallError, match="`own_agents` does not allow mine"):
        team.run_sync("Go")
    enact("security_level: 1\nown_agents: true")
    assert team.run_sync("Go").answer == "x"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("tools: [a]\nbudgte: {}", "2: Unknown key 'budgte'. Did you mean 'budget'"),
        ("budget: {token: 5}", "Did you mean 'tokens'"),
        ("budget: {tokens: -1}", "greater than 0"),
        ("models:", "`models` is empty"),
        ("checks:\n- judge\n- regex: '('", "policy.yaml:3"),
        ("checks: [approval]", "stock validator cannot run"),
        ("checks: [{contains: a, scope: messages}]", "takes no hidden, scope"),
        ("approvals: [{people: 2}]", "for `tools` or for `answers`"),
        ("approvals: [{tools: a, roles: asker, people: 2}]", "one asker"),
        ("regulator: {secrets: pause}", "Did you mean 'secret'"),
        ("regulator: {SECRET: pause}", "Did you mean 'secret'"),
        ("daily: {usd: }", "`usd` is empty"),
        ("tools: ['!fetch']", "Exclusions alone match nothing"),
        ("retention_days: 999999999999", "36500"),
        ("retention_days: true", "valid integer"),
        ("checks: [agent: validator]", "what the stock validator is to run"),
        ("regulator: {loop: halt}", "'warn', 'pause' or 'quarantine'"),
    ],
)
def test_an_invalid_policy_is_refused_whole_and_the_old_one_stays(text, complaint):
    enact("tools: [old]")
    with pytest.raises(MoothallError, match=complaint):
        enact(text)
    assert send_request(requests.ReadPolicy()).tools == ("old",)


@pytest.mark.parametrize(
    "check", [{"check": "regex", "pattern": "("}, {"check": "json_schema", "shape": {"type": 5}}]
)
def test_the_hub_itself_refuses_a_check_that_cannot_run(check):
    with pytest.raises((MoothallError, ValueError), match=r"(?i)expression|schema"):
        send_request(requests.Enact(policy={"checks": [check]}))
    assert send_request(requests.ReadPolicy()).checks == ()


def test_wrapping_a_team_does_not_spare_it_its_approval():
    enact("approvals: [{answers: press}]")
    with running(Team("t", [Team("press", [saying("x")], checks=[])], checks=[])) as (room, result):
        child = until(
            lambda: [r for r in send_request(requests.ListRooms(status="waiting")) if r.parent]
        )[0]
        assert (child.parent, child.awaits) == (room, "approval")
        approve(child.room, "ann")
        assert result().answer == "x"


@pytest.mark.parametrize("rule", ["checks: [contains: Disclaimer]", "approvals: [{answers: '*'}]"])
def test_a_child_room_delivers_nothing_that_the_policy_has_not_passed(rule):
    enact(rule)
    inner = Team("inner", [saying("Bare")], checks=[checks.Contains("Bare")], attempts=1)
    outer = Team("t", [inner], checks=[])
    with running(outer):
        stopped = until(
            lambda: [
                r for r in send_request(requests.ListRooms()) if r.parent and r.status != "running"
            ]
        )
        child = send_request(requests.ReadResult(room=stopped[0].room))
    assert child.status in ("rejected", "waiting")
    assert (child.answer, child.receipt) == (None, None)


def test_a_tool_cannot_take_a_name_that_the_policy_spares():
    def read_more() -> str:
        return "ran"

    clerk = Agent("a", model=ScriptedModel([Use("read_more"), "Done"]), tools=[read_more])
    assert "Rename yours" in Team("t", [clerk], checks=[]).run_sync("Go").reason
