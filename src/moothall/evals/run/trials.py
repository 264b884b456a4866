"""One run of one case: its room, and then its scores."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from pydantic_core import to_jsonable_python

from moothall.client.address import HubAddress
from moothall.client.client import Client
from moothall.client.room import RoomCallbacks, RoomHandle
from moothall.errors import MoothallError
from moothall.evals import history
from moothall.evals.budget import SpendingTracker
from moothall.evals.cases.case import Case
from moothall.evals.check_runner import CheckRunner
from moothall.evals.checkpoint.progress import Progress
from moothall.evals.reports import Grade, Trial
from moothall.evals.scoring.scorers import Score
from moothall.formats.documents.extract import input_texts
from moothall.models.replay import Replayer
from moothall.protocol import requests
from moothall.protocol.link.notices import Delta
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.values import digest_of
from moothall.protocol.views.results import Question, Result
from moothall.protocol.work.content import Completion
from moothall.protocol.work.spending import Usage
from moothall.rules.fold import replay
from moothall.runtime.work import Draft
from moothall.store.local.recording import Recording
from moothall.teams.run import start
from moothall.teams.run.options import RunOptions, load_inputs
from moothall.teams.spec.loaded import LoadedTeam


class PlannedTrial(NamedTuple):
    case: Case
    repeat: int

    @property
    def name(self) -> str:
        return f"{digest_of([self.case.id, self.case.digest])[:24]}/{self.repeat}"


@dataclass
class TrialRunner:
    team: LoadedTeam
    client: Client
    address: HubAddress | None
    check_runner: CheckRunner
    recording: Recording
    progress: Progress
    spending: SpendingTracker
    models: set[str] = field(default_factory=set)
    """Those that have been called."""

    async def count_earlier_spending(self) -> None:
        for name, room in list(self.progress.opened.items()):
            for event in (events := await history.readable(self.client.hub, room)):
                self.spending.count(event)
            if not events:
                self.progress.mark_lost(name)

    async def run(self, run: PlannedTrial) -> Trial:
        """Raises a SetupError if the room stopped for something that a person must mend."""
        replayer = Replayer(self.recording, str(run.repeat))
        if run.name in self.progress.ended:
            result = await RoomHandle(self.client, self.progress.opened[run.name]).result()
        else:
            result = await self._attend(run, replayer)
        events = await self.client.hub.request(requests.ReadEvents(room=result.room))
        history.require_fair_ending(result, events, replayer)
        self.progress.mark_ended(run.name)
        self.models |= {e.fact.call.model for e in events if isinstance(e.fact, facts.Called)}

        scores = await self._scores(run, result, events)
        grade, reason = _graded(result, scores)
        return Trial(
            id=run.case.id,
            repeat=run.repeat,
            digest=run.case.digest,
            goal=run.case.goal,
            expected=run.case.expected,
            grade=grade,
            reason=reason,
            scores=scores,
            coordination_tokens=result.usage_by.get("coordination", Usage()).tokens,
            seconds=replay(events).elapsed / 1000,
            **result.model_dump(include={"room", "status", "answer", "attempts", "usage"}),
        )

    async def pause_unfinished(self) -> None:
        """So that no agent goes on spending, wherever it runs."""
        for name, room in list(self.progress.opened.items()):
            if name not in self.progress.ended:
                with suppress(MoothallError, TimeoutError):
                    async with asyncio.timeout(5):
                        pause = requests.Pause(room=room, reason="Its eval has stopped.")
                        await self.client.hub.request(pause)

    async def _attend(self, run: PlannedTrial, replayer: Replayer) -> Result:
        def listen(event: Event | Delta) -> None:
            if isinstance(event, Event):
                self.progress.mark_opened(run.name, event.room)
                self.spending.count(event)

        def reply(question: Question) -> str | None:
            return next(iter(run.case.replies[question.number - 1 :]), None)

        team = replace(self.team, replayer=replayer)
        options: RunOptions = {
            **run.case.run_options,
            "key": self.progress.room_key(run.name),
        }
        attendant = RoomCallbacks(listen, reply if run.case.replies else None)
        result = await start.run_team_on(
            self.client, team, run.case.goal, options, self.address, attendant
        )
        self.progress.mark_opened(run.name, result.room)
        return result

    async def _scores(self, run: PlannedTrial, result: Result, events: list[Event]) -> list[Score]:
        case = run.case
        if result.answer is None:
            return [Score(scorer=each.label, outcome="reject", value=0) for each in case.score]
        whole = [event async for event in history.with_children(self.client.hub, events)]
        data = to_jsonable_python(result.data)
        examine = partial(
            self.check_runner.run,
            case=case,
            draft=Completion(result.answer, data, tuple(result.artifacts)),
            uses=[use for _, use in history.uses_in(whole)],
            replayer=Replayer(self.recording, f"scoring {run.repeat}", result.room),
            listener=partial(self.spending.count, scoring=True),
            trial=result.room,
        )
        inputs = input_texts(load_inputs(case.run_options))
        answer = Draft(result.answer, data, result.artifacts, case.goal, case.goal, inputs)
        return [await scorer.score(answer, case, examine) for scorer in case.score]


def _graded(result: Result, scores: list[Score]) -> tuple[Grade, str]:
    if result.answer is None:
        asks = result.questions and f"It asks: {result.questions[0].text}"
        return "withheld", result.reason or asks or ""
    grades: dict[str, Grade] = {"reject": "wrong", "inconclusive": "unscored"}
    for outcome, grade in grades.items():
        if score := next((score for score in scores if score.outcome == outcome), None):
            return grade, f"{score.scorer}: {score.reason or 'It is not as expected.'}"
    return ("right", "") if scores else ("unscored", "It has no `expected` and no scorer.")
