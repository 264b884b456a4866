"""Scripted agents, and shortcuts for running a team and reading its log."""

import asyncio
import threading

import moothall
from moothall import Agent, Team
from moothall.protocol import requests
from moothall.teams.run.connect import connect
from moothall.testing import ScriptedModel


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
    return await ask(requests.ReadEvents(room=room))


def doing(function, name, **card):
    """An agent that does its tasks with this function. `.seen` is its work."""

    @moothall.agent(name=name, **card)
    def agent(work):
        agent.seen.append(work)
        return function(work)

    agent.seen = []
    return agent


def hanging(name):
    """An agent that never finishes. `.started` and `.stopped` say how far it has got."""

    @moothall.agent(name=name)
    async def agent(work):
        agent.started.set()
        try:
            await asyncio.Event().wait()
        finally:
            agent.stopped = True

    agent.started, agent.stopped = threading.Event(), False
    return agent


def run(flow, *members, goal="Go", checks=(), **options):
    """Run a team with this flow, and return its result and its log."""
    events = []
    team = Team("t", members, flow=flow, checks=list(checks), **options)
    return team.run_sync(goal, on_event=events.append), Log(events)


class Log(list):
    """A room's events."""

    def of(self, kind):
        return [item.fact for item in self if item.kind == kind and kind != "delta"]

    @property
    def speakers(self):
        return [fact.to for fact in self.of("offered") if fact.duty == "turn"]


def using(tool, *uses, files=(), **options):
    """Have a model make these uses of a tool. Return their observations, and the room's result."""
    agent = Agent("a", model=ScriptedModel([*uses, "Done"]), tools=[tool])
    events = []
    result = Team("t", [agent], checks=[], **options).run_sync(
        "Go", files=files, on_event=events.append
    )
    observed = {fact.observation.key: fact.observation for fact in Log(events).of("observed")}
    in_call_order = dict.fromkeys(fact.intent.key for fact in Log(events).of("acted"))
    return [observed[key] for key in in_call_order if key in observed], result
