import moothall
from moothall import Team
from moothall.protocol import link
from moothall.teams.connect import connect


def saying(*replies, name="author"):
    """An agent that gives these replies in turn, then the last again. `.seen` is its work."""

    @moothall.agent(name=name)
    def agent(work):
        agent.seen.append(work)
        reply = replies[min(len(agent.seen), len(replies)) - 1]
        if isinstance(reply, Exception):
            raise reply
        return reply

    agent.seen = []
    return agent


def verdict_on(draft, check, **options):
    team = Team("t", [saying(draft)], checks=[check], attempts=1, **options)
    return team.run_sync("Do it").verdicts[-1]


async def ask(request):
    async with connect() as client:
        return await client.hub.request(request)


async def events_of(room):
    return await ask(link.ReadEvents(room=room))
