"""Run one trial of an eval: a room for one case, and then the scorers on its answer."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from pydantic_core import to_jsonable_python

from moothall.client.address import HubAddress
from moothall.client.client import Client
from moothall.client.room import RoomCallbacks, RoomHandle
from moothall.client.room_log import RoomLog, tool_uses_in, walk_events
from moothall.errors import MoothallError
from moothall.evals.budget import SpendingTracker
from moothall.evals.cases.case import Case
from moothall.evals.check_runner import CheckRunner
from moothall.evals.checkpoint.progress import Progress
from moothall.evals.outages import raise_if_outage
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
from moothall.protocol.work.tool_uses import PAGING_TOOLS
from moothall.runtime.work import Draft
from moothall.store.local.recording import Recording
from moothall.teams.run.options import RunOptions, load_inputs
from moothall.teams.run.start import run_team_on
from moothall.teams.spec.loaded import LoadedTeam


class PlannedTrial(NamedTuple):
    """One repeat of one case."""

    case: Case
    repeat: int

    @property
    def name(self) -> str:
        """Its name in the progress file, which changes whenever the case does."""
        return f"{digest_of([self.case.id, self.case.digest])[:24]}/{self.repeat}"


@dataclass
class TrialRunner:
    """Runs and grades the trials of one team."""

    team: LoadedTeam
    client: Client
    address: HubAddress | None
    check_runner: CheckRunner
    recording: Recording
    progress: Progress
    spending: SpendingTracker
    models: set[str] = field(default_factory=set)
    """The models that the team has called."""

    async def count_earlier_spending(self) -> None:
        """Count what an unfinished eval's rooms have spent, and forget those that are gone."""
        for name, room in list(self.progress.opened.items()):
            if log := await RoomLog.find(self.client.hub, room):
                for event in log.events:
                    self.spending.count(event)
            else:
                self.progress.mark_lost(name)

    async def run(self, trial: PlannedTrial) -> Trial:
        """Run the trial's room unless it has ended before, and grade its answer.

        Raise a SetupError if the room stopped for something that a person must mend.
        """
        case = trial.case
        replayer = Replayer(self.recording, str(trial.repeat))
        if trial.name in self.progress.ended:
            result = await RoomHandle(self.client, self.progress.opened[trial.name]).result()
        else:
            result = await self._run_room(trial, replayer)
        log = await RoomLog.read(self.client.hub, result.room)
        raise_if_outage(result, log, replayer)
        self.progress.mark_ended(trial.name)
        self.models |= {e.fact.call.model for e in log.events if isinstance(e.fact, facts.Called)}

        scores = await self._score(trial, result, log)
        grade, reason = _grade(result, scores)
        return Trial(
            id=case.id,
            repeat=trial.repeat,
            digest=case.digest,
            goal=case.goal,
            expected=case.expected,
            grade=grade,
            reason=reason,
            scores=scores,
            coordination_tokens=result.usage_by.get("coordination", Usage()).tokens,
            seconds=log.state.elapsed / 1000,
            **result.model_dump(include={"room", "status", "answer", "attempts", "usage"}),
        )

    async def pause_unfinished(self) -> None:
        """Pause the rooms that are still open, so that no agent anywhere goes on spending."""
        for name, room in list(self.progress.opened.items()):
            if name not in self.progress.ended:
                with suppress(MoothallError, TimeoutError):
                    async with asyncio.timeout(5):
                        pause = requests.Pause(room=room, reason="Its eval has stopped.")
                        await self.client.hub.request(pause)

    async def _run_room(self, trial: PlannedTrial, replayer: Replayer) -> Result:
        case = trial.case

        def on_event(event: Event | Delta) -> None:
            if isinstance(event, Event):
                self.progress.mark_opened(trial.name, event.room)
                self.spending.count(event)

        def on_question(question: Question) -> str | None:
            has_reply = question.number <= len(case.replies)
            return case.replies[question.number - 1] if has_reply else None

        team = replace(self.team, replayer=replayer)
        options: RunOptions = {**case.run_options, "key": self.progress.room_key(trial.name)}
        callbacks = RoomCallbacks(on_event, on_question if case.replies else None)
        result = await run_team_on(self.client, team, case.goal, options, self.address, callbacks)
        self.progress.mark_opened(trial.name, result.room)  # a room that had ended gave no event
        return result

    async def _score(self, trial: PlannedTrial, result: Result, log: RoomLog) -> list[Score]:
        case = trial.case
        if result.answer is None:
            return [Score(scorer=each.label, outcome="reject", value=0) for each in case.score]
        events = [event async for event in walk_events(self.client.hub, log.events)]
        data = to_jsonable_python(result.data)
        run_check = partial(
            self.check_runner.run,
            case=case,
            draft=Completion(result.answer, data, tuple(result.artifacts)),
            uses=[use for _, use in tool_uses_in(events) if use.intent.tool not in PAGING_TOOLS],
            replayer=Replayer(self.recording, f"scoring {trial.repeat}", result.room),
            on_event=partial(self.spending.count, scoring=True),
            trial_room=result.room,
        )
        inputs = input_texts(load_inputs(case.run_options))
        answer = Draft(result.answer, data, result.artifacts, case.goal, case.goal, inputs)
        return [await scorer.score(answer, case, run_check) for scorer in case.score]


def _grade(result: Result, scores: list[Score]) -> tuple[Grade, str]:
    """Return the trial's grade, and why it is not right."""
    if result.answer is None:
        if result.questions and not result.reason:
            return "withheld", f"It asks: {result.questions[0].text}"
        return "withheld", result.reason
    if not scores:
        return "unscored", "It has no `expected` and no scorer."
    worst_first: dict[str, Grade] = {"reject": "wrong", "inconclusive": "unscored"}
    for outcome, grade in worst_first.items():
        for score in scores:
            if score.outcome == outcome:
                return grade, f"{score.scorer}: {score.reason or 'It is not as expected.'}"
    return "right", ""
