"""Two hubs on one store, driven through the raw link."""

import pytest

from moothall import Artifact, Completion
from moothall.errors import Refusal
from moothall.hub.hub import open_hub
from moothall.hub.session import Session
from moothall.protocol import link
from moothall.protocol.charter import Charter, Member
from moothall.protocol.facts import Asked
from moothall.protocol.spending import Budget, Call, Usage
from moothall.rules.flows import qav

CHARTER = Charter(
    team="t", members={"a": Member(name="a")}, flow=qav(["a"]), checks=(), budget=Budget(tokens=100)
)
OPEN = link.Open(room="room0001", charter=CHARTER, asked=Asked(goal="Go"))


@pytest.fixture
async def sessions(home):
    async with open_hub(home) as one, open_hub(home) as other:
        yield Session(one, "me"), Session(other, "me")


async def take(session):
    await session.request(link.Host(room=OPEN.room))
    return (await session.receive()).lease


async def test_a_resume_fences_out_the_earlier_holder(sessions):
    first, second = sessions
    await first.request(OPEN)
    old = await take(first)
    await second.request(link.Resume(room=OPEN.room, charter=CHARTER))
    new = await take(second)
    assert (new.work, new.fence) == (old.work, old.fence + 1)
    for lease in (old, new):
        with pytest.raises(Refusal, match="do not hold the lease"):
            await first.request(link.Complete(lease=lease, move=Completion("late")))
    await second.request(link.Complete(lease=new, move=Completion("on time")))
    assert (await first.request(link.ReadResult(room=OPEN.room))).answer == "on time"


async def test_a_result_that_comes_after_cancel_is_refused(sessions):
    first, second = sessions
    await first.request(OPEN)
    lease = await take(first)
    await second.request(link.Cancel(room=OPEN.room))
    with pytest.raises(Refusal, match="cancelled"):
        await first.request(link.Complete(lease=lease, move=Completion("late")))


async def test_opening_twice_opens_once_and_another_body_conflicts(sessions):
    first, second = sessions
    await first.request(OPEN)
    await second.request(OPEN)
    assert [e.kind for e in await second.request(link.ReadEvents(room=OPEN.room))].count(
        "opened"
    ) == 1
    with pytest.raises(Refusal, match="different room"):
        await second.request(OPEN.model_copy(update={"asked": Asked(goal="Other")}))


async def test_a_call_counts_once_and_calls_beyond_the_budget_end_the_room(sessions):
    session, _ = sessions
    await session.request(OPEN)
    lease = await take(session)
    for name in ("one", "one", "two"):
        call = Call(id=name, purpose="p", model="m", usage=Usage(calls=1, input_tokens=150))
        await session.request(link.Report(lease=lease, call=call))
    result = await session.request(link.ReadResult(room=OPEN.room))
    assert (result.status, result.usage.calls) == ("exhausted", 2)


async def test_an_artifact_cannot_be_claimed_by_its_hash_alone(sessions):
    session, _ = sessions
    await session.request(OPEN)
    move = Completion(artifacts=[Artifact.of("secret.txt", "guess")])
    with pytest.raises(Refusal, match="must be sent along"):
        await session.request(link.Complete(lease=await take(session), move=move))
