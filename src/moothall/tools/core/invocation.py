"""Make one use of a tool: get it approved, log the intent, call it, and log the outcome.

The intent is logged before the tool runs. So an intent without an outcome means that the use was
interrupted and may have had its effect. Only the asker's own reply permits a use that needs
approval, or a repeat that could do harm. Nothing that a model or a tool writes does.
"""

import asyncio
import logging
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from moothall.errors import (
    BudgetSpent,
    Refusal,
    SetupError,
    StoreError,
    describe_error,
    suggest_name,
)
from moothall.protocol.team.policy import matches
from moothall.protocol.values import json_text
from moothall.protocol.work.tool_uses import Observation, ToolIntent, Use
from moothall.runtime.approval import is_yes
from moothall.runtime.context import AwaitingReply, WorkContext
from moothall.runtime.work import Work
from moothall.telemetry import traces
from moothall.threads import call_user_function
from moothall.tools.core.action import Action
from moothall.tools.core.made_files import own_files
from moothall.tools.core.observations import failed_observation, to_observation
from moothall.tools.core.tool import ToolError

log = logging.getLogger("moothall")


class GuardedAction(NamedTuple):
    """An action, with the settings of its tool that govern each use."""

    action: Action
    needs_approval: bool = False
    needs_originals: bool = False
    syntax: str = "txt"
    opens: bool = False
    """It runs before the model does, so its SetupError is for the user."""


class Invoker:
    """Makes the uses of one piece of work, of which several may run at once."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._checkpointing = asyncio.Lock()
        """The last patch in the log must be the last one that was made."""

    def runs_alone(
        self, intent: ToolIntent, actions: Mapping[str, GuardedAction], earlier: Iterable[Use]
    ) -> bool:
        """Return whether the use is exclusive, or may have to wait for a person's yes.

        A question ends the lease, which would interrupt any use that ran beside it.
        """
        guarded = actions.get(intent.tool)
        if guarded is None:
            return False
        approvals = self._work.context.brief.permits.approvals
        return (
            guarded.action.exclusive
            or guarded.needs_approval
            or any(matches(intent.tool, approvers.tools) for approvers in approvals)
            or (not guarded.action.idempotent and bool(_find_interrupted(intent, earlier)))
        )

    async def invoke(
        self, intent: ToolIntent, actions: Mapping[str, GuardedAction], earlier: Iterable[Use]
    ) -> Observation:
        """Return what came of the intent. A refusal or a tool's error is a failed observation."""
        context = self._work.context
        call = None
        try:
            call = await _authorise(self._work, intent, actions, earlier)
        except ValueError as refusal:
            observation = failed_observation(intent.key, str(refusal))
        if forbidden := await context.record_intent(intent):
            return forbidden
        if call is None:
            return await self._record(observation)
        guarded = actions[intent.tool]
        observation = await _call(context, intent, call, opens=guarded.opens)
        made = own_files(self._work, observation.artifacts)
        observation = observation.model_copy(update={"artifacts": tuple(made)})
        if guarded.action.reads_only or not context.copy:
            return await self._record(observation)
        async with self._checkpointing:
            return await self._record(await self._with_checkpoint(observation))

    async def _with_checkpoint(self, observation: Observation) -> Observation:
        try:
            patch = await self._work.context.checkpoint()
        except ValueError as error:
            text = f"Your copy cannot be handed in as it is. {error}\n\n{observation.text}"
            return observation.model_copy(update={"text": text})
        return observation.model_copy(update={"artifacts": (*observation.artifacts, *patch)})

    async def _record(self, observation: Observation) -> Observation:
        context = self._work.context
        if context.redactor:
            observation = await context.redactor.redact(observation)
        await context.record_observation(observation)
        return observation


def format_call(intent: ToolIntent) -> str:
    return f"{intent.tool}({json_text(intent.arguments)})"


async def _authorise(
    work: Work, intent: ToolIntent, actions: Mapping[str, GuardedAction], earlier: Iterable[Use]
) -> Callable[..., Any]:
    """Return the call to make, or raise a ValueError that tells the model why there is none."""
    guarded = actions.get(intent.tool)
    if guarded is None:
        raise ValueError(
            f"There is no tool {intent.tool:.64}. {suggest_name(intent.tool, actions)}"
        )
    arguments = intent.arguments
    if not isinstance(arguments, dict):
        raise ValueError(f"The arguments must be one JSON object, not: {arguments!s:.400}")
    if guarded.needs_originals:
        arguments = await work.context.restorer.restore(arguments, guarded.syntax)
    call = guarded.action.bind(work, arguments)
    if guarded.needs_approval:
        _require_approval(work.context, intent)
    if not guarded.action.idempotent and (interrupted := _find_interrupted(intent, earlier)):
        _require_approval_to_repeat(work.context, intent, interrupted)
    return call


def _require_approval(context: WorkContext, intent: ToolIntent) -> None:
    question = f"May I use {format_call(intent)}? Reply yes, or say why not."
    reply = context.ask(question, intent.key, once=True)
    if not is_yes(reply):
        raise ValueError(f"The asker did not approve, and said: {reply}")


def _find_interrupted(intent: ToolIntent, earlier: Iterable[Use]) -> ToolIntent | None:
    """Return this same use if it was interrupted, and else the last such use of its tool."""
    interrupted = {
        use.intent.key: use.intent
        for use in earlier
        if use.intent.tool == intent.tool and use.observation is None and not use.intent.paused
    }
    return interrupted.get(intent.key) or next(reversed(interrupted.values()), None)


def _require_approval_to_repeat(
    context: WorkContext, intent: ToolIntent, interrupted: ToolIntent
) -> None:
    question = (
        f"I was interrupted during {format_call(interrupted)}, so it may or may not have taken "
        f"effect. Reply yes to have {format_call(intent)} run, or else say what happened."
    )
    reply = context.ask(question, f"{intent.key}/{intent.tries}", once=True)
    if not is_yes(reply):
        raise ValueError(f"It was interrupted, and is not run again. The asker says: {reply}")


async def _call(
    context: WorkContext, intent: ToolIntent, call: Callable[..., Any], *, opens: bool
) -> Observation:
    attributes = {"tool.name": intent.tool, "tool.call.id": intent.key}
    try:
        with traces.operation_span("execute_tool", intent.tool, attributes):
            return to_observation(intent.key, await call_user_function(call))
    except AwaitingReply:  # the tool asked a question, which is no interruption
        paused = intent.model_copy(update={"tries": intent.tries + 1, "paused": True})
        await context.record_intent(paused)
        raise
    except (StoreError, Refusal, BudgetSpent):
        raise
    except Exception as error:
        if opens and isinstance(error, SetupError):
            raise
        # Under `redact`, a traceback could put originals in the log.
        log.debug("The tool %s failed", intent.tool, exc_info=context.redactor is None)
        is_for_model = type(error) in (ValueError, ToolError)
        return failed_observation(intent.key, str(error) if is_for_model else describe_error(error))
