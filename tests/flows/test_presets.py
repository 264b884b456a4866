"""How a room runs under each ready-made flow."""

import threading

import pytest
from support.teams import ask, doing, hanging, run, saying

from moothall import (
    Assign,
    Conclude,
    Decline,
    MoothallError,
    Say,
    Team,
    Verdict,
    Vote,
    checks,
)
from moothall.protocol import requests
from moothall.rules.views.readers import OwnerReader


def test_in_round_robin_members_speak_in_turn_until_one_concludes():
    a = saying("ebb", Say("flow", to="c"), "flood", name="a")
    b = saying("sand", "rock", name="b")
    result, log = run("round_robin", a, b, saying("weed", Conclude("end"), name="c"))
    assert (result.answer, log.speakers) == ("end", list("abcabc"))
    assert "Name one of: b." in a.seen[2].feedback


def test_in_centralized_only_the_lead_assigns_and_concludes():
    lead = saying(Say("Your view?", to="b"), Assign({"b": "do"}), Conclude(), name="lead")
    other = saying(Conclude("mine"), Assign({"lead": "x"}), "Go ahead", "done", name="b")
    result, log = run("centralized", lead, other)
    assert (result.answer, log.speakers) == ("done", ["lead", "b", "lead", "lead"])
    assert [w.feedback.partition(" is not")[0] for w in other.seen[1:3]] == [
        "The move conclude",
        "The move assign",
    ]


def peer(name, *turns, bids=None, backs=True):
    moves = iter(turns)

    def act(work):
        if work.poll:
            return backs(work.draft) if callable(backs) else backs
        return next(moves) if work.kind == "turn" else f"by {name}"

    return doing(act, name, bids=bids, description=f"Knows about {name}")


def test_in_distributed_an_announced_task_goes_to_the_best_bid():
    opener = peer("a", Assign({"anyone": "do"}), Conclude(), bids=lambda work: False)
    result, log = run(
        "distributed", opener, peer("b", bids=lambda w: 0.3), peer("c", bids=lambda w: 0.8)
    )
    assert result.answer == "by c"
    assert sorted(vote.weight for vote in log.of("voted")[:3]) == [0, 0.3, 0.8]


def test_by_default_members_bid_by_how_well_their_descriptions_fit():
    opener = peer("a", Assign({"anyone": "Tell me of whales"}), Conclude())
    assert run("distributed", opener, peer("owls"), peer("whales"))[0].answer == "by whales"


def test_a_claim_takes_the_task_without_waiting_for_other_bids():
    never = threading.Event()
    members = peer("a", Assign({"anyone": "do"}), Conclude()), peer("b", bids=lambda w: 1)
    result, _ = run("distributed", *members, peer("c", bids=lambda work: never.wait()))
    never.set()
    assert result.answer == "by b"


def test_a_task_that_all_decline_fails_and_its_announcer_is_told():
    opener = peer("a", Assign({"b": "do"}), Conclude("alone"))
    result, _ = run("distributed", opener, peer("b", bids=lambda work: Decline("Too busy.")))
    assert result.answer == "alone"
    assert "Too busy." in opener.seen[1].feedback


def test_a_conclusion_needs_a_quorum_and_the_gate():
    def picky(draft):
        return "tested" in draft.text or Verdict("reject", "It is untested.")

    opener = peer("a", Conclude("tested"), Conclude("ok"), Conclude("ok, tested"))
    others = peer("b", backs=picky), peer("c", backs=False)
    result, _ = run("distributed", opener, *others, checks=[checks.Contains("ok")])
    assert (result.answer, result.attempts) == ("ok, tested", 3)
    assert "It is untested." in opener.seen[2].feedback


def test_a_conclusion_that_one_member_opposes_misses_a_quorum_of_all():
    members = peer("a", Conclude("tested")), peer("b"), peer("c", backs=False)
    result, _ = run("distributed", *members, quorum=3, attempts=1)
    assert result.status == "rejected"


async def test_a_quorum_that_cannot_be_heard_is_no_rejection():
    voter = saying(Decline("Nothing to add."), *[OSError("down")] * 3, True, name="b")
    team = Team("t", [saying("Well?", Conclude("x")), voter], flow="distributed", checks=[])
    unheard = await team.run("Go")
    assert (unheard.status, unheard.drafts[0].status) == ("inconclusive", "held")
    assert (await team.resume(unheard.room)).answer == "x"


def test_in_competitive_the_first_draft_to_pass_wins_and_the_rest_are_cancelled():
    slow = hanging("slow")
    right = doing(lambda work: slow.started.wait(20) and "right", "b")
    result, _ = run("competitive", saying("wrong"), right, slow, checks=[checks.Contains("ri")])
    assert result.answer == "right"
    assert result.receipt.author == "b"
    assert slow.stopped
    assert [v.outcome for v in result.verdicts].count("pass") == 1
    assert ("by-slow", "cancelled") in [(task.name, task.status) for task in result.tasks.values()]


def test_rivals_see_nothing_of_each_other_until_they_vote_and_not_for_their_own():
    def rival(name):
        def act(work):
            if not work.poll:
                return f"draft of {name}"
            wanted = "b" if name == "c" else "c"
            if name == "a" and not work.feedback:
                wanted = "a"
            return Vote(work.poll.authors.index(wanted) + 1)

        return doing(act, name)

    rivals = [rival(name) for name in "abc"]
    result, log = run("competitive", *rivals, pick="vote")
    assert result.answer == "draft of c"
    assert "is your own" in rivals[0].seen[-1].feedback
    before_the_vote = log[: [event.kind for event in log].index("polled")]
    assert "draft of" not in str(
        [OwnerReader(frozenset("x")).filter_event(e).body for e in before_the_vote]
    )
    assert all([m.kind for m in work.history] == ["goal"] for r in rivals for work in r.seen)


def test_a_member_can_rank_the_drafts_that_passed():
    def longest(work):
        return max(work.poll.options, key=lambda option: len(option.text))

    rivals = [saying(text, name=text) for text in ("ok", "ok then", "not this one")]
    ranker = doing(longest, "ranker")
    gate = [checks.Contains("ok")]
    assert run("competitive", *rivals, ranker, pick="ranker", checks=gate)[0].answer == "ok then"
    assert len(ranker.seen[0].poll.options) == 2


def test_when_no_rival_passes_the_room_is_rejected():
    result, _ = run(
        "competitive", saying("x"), saying("y", name="b"), checks=[checks.Contains("z")]
    )
    assert (result.status, result.answer) == ("rejected", None)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"flow": "round_robin", "pick": "vote"}, "`pick` is for `flow: competitive`"),
        ({"flow": "competitive", "pick": "votes"}, "Did you mean 'vote'"),
        ({"flow": "distributed", "quorum": 3}, "Only 2 could back"),
        ({"flow": "graph"}, "needs `steps`"),
        ({"flow": "qav", "recruits": 1}, "no part for newcomers"),
        ({"checks": [checks.Contains("x", scope="tasks")]}, "Nothing would check the answer"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(options, complaint):
    with pytest.raises(MoothallError, match=complaint):
        Team("t", [saying("x"), saying("y", name="b")], **options)


async def test_members_and_keys_keep_their_order_when_a_log_is_read_back():
    def zoe(work):
        return Say(work.ask("Ready?"))

    amy = saying(Conclude("end", {"reason": "So.", "answer": 1}), name="amy")
    team = Team("t", [zoe, saying("on", name="max"), amy], flow="round_robin", checks=[])
    result = await team.resume((await team.run("Go")).room, reply="go")
    assert [message.speaker for message in amy.seen[0].history[-2:]] == ["zoe", "max"]
    stored = await ask(requests.ReadResult(room=result.room))
    assert list(stored.data) == ["reason", "answer"]
