"""The ready-made flows. Each is a function that builds a table of steps for a team's speakers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from moothall.errors import SetupError
from moothall.protocol.team.flow import DONE, Flow, Signal, Step

_QUESTION = (
    "Reach the goal by putting one request at a time to the answerer. Its last accepted answer is "
    "what gets delivered, so your last request must ask for the whole result. Conclude as soon as "
    "that answer meets the goal."
)
_DISCUSS = (
    "Reach the goal with the others, in as few messages as you can. Say only what is new, and "
    "conclude with the whole answer as soon as there is one."
)
_WHOLE_TASK = "A task must hold all that its member needs to know."
_DIVIDE = f"{_DISCUSS} {_WHOLE_TASK}"
_LEAD = f"You lead. Plan the work and assign it. {_DIVIDE}"
_ADVISE = "Give the lead your view, briefly."
_TAKE_PART = (
    "Answer what you were asked, briefly, and pass the floor back to whoever asked. If you need "
    f"something that only another member has, ask that member or give it a task. {_WHOLE_TASK}"
)
_CONCLUDE = "Conclude now, with the best whole answer that the conversation supports."


@dataclass(frozen=True)
class FlowOptions:
    """What a ready-made flow is built from."""

    speakers: Sequence[str]
    """The handles of the members who speak, in order. Where there is a lead, it is the first."""
    pick: str = "first"
    """How one of the rivals' drafts is chosen: `first`, `vote`, or the speaker who ranks them."""
    quorum: int | Literal["majority"] = "majority"


def qav(options: FlowOptions) -> Flow:
    """Question, answer, validation. Without a questioner, the goal is the one question."""
    match options.speakers:
        case [answerer]:
            steps = {"answer": _task("answer", DONE, answerer)}
        case [questioner, answerer]:
            steps = {
                "ask": _turn("ask", _QUESTION, {"say": "answer"}, speakers=(questioner,)),
                "answer": _task("answer", "ask", answerer, gated=True),
                "conclude": _conclusion(speakers=(questioner,)),
            }
        case _:
            raise SetupError(
                "The qav flow takes an answerer, or a questioner and then an answerer, besides its "
                f"validators; this team has {len(options.speakers)}. Choose another `flow`, "
                "such as autonomous. No agent can check its own drafts."
            )
    return _flow("qav", steps)


def autonomous(options: FlowOptions) -> Flow:
    """Any member may speak, assign tasks or conclude."""
    on: dict[Signal, str] = {"say": "discuss", "assign": "work", "error": "discuss"}
    steps = {
        "discuss": _turn("discuss", _DIVIDE, on),
        "work": _task("work", DONE),
        "conclude": _conclusion(),
    }
    return _flow("autonomous", steps)


def centralized(options: FlowOptions) -> Flow:
    """Only the lead assigns tasks and concludes. It may ask the others for advice."""
    lead = (options.speakers[0],)
    on: dict[Signal, str] = {"say": "lead", "assign": "work"}
    back: dict[Signal, str] = {
        "say": "lead",
        "reject": "advise",
        "error": "lead",
        "stall": "conclude",
    }
    steps = {
        "lead": _turn("lead", _LEAD, on, speakers=lead, choices=("advise",)),
        "advise": Step(kind="turn", instruction=_ADVISE, on=back),
        "work": _task("work", DONE),
        "conclude": _conclusion(speakers=lead),
    }
    return _flow("centralized", steps)


def collaborative(options: FlowOptions) -> Flow:
    """Only the lead concludes. Any member that has the floor may ask another, or assign tasks."""
    lead = (options.speakers[0],)
    on: dict[Signal, str] = {"say": "lead", "assign": "work"}
    back: dict[Signal, str] = {**on, "reject": "talk", "error": "lead", "stall": "conclude"}
    steps = {
        "lead": _turn("lead", _LEAD, on, speakers=lead, choices=("talk",)),
        "talk": Step(kind="turn", instruction=_TAKE_PART, on=back, choices=("talk",)),
        "work": _task("work", DONE),
        "conclude": _conclusion(speakers=lead),
    }
    return _flow("collaborative", steps)


def hierarchical(options: FlowOptions) -> Flow:
    """The lead only hands down tasks. A member that is a team answers in a child room."""
    lead = (options.speakers[0],)
    steps = {
        "lead": _turn("lead", _LEAD, {"say": "lead", "assign": "delegate"}, speakers=lead),
        "delegate": _task("delegate", DONE),
        "conclude": _conclusion(speakers=lead),
    }
    return _flow("hierarchical", steps)


def distributed(options: FlowOptions) -> Flow:
    """As `autonomous`, but tasks go to the best bid, and a conclusion needs a quorum."""
    on: dict[Signal, str] = {"say": "discuss", "assign": "work", "error": "discuss"}
    steps = {
        "discuss": _turn("discuss", _DIVIDE, on, quorum=options.quorum),
        "work": _task("work", DONE, bids=True),
        "conclude": _conclusion(quorum=options.quorum),
    }
    return _flow("distributed", steps)


def competitive(options: FlowOptions) -> Flow:
    """All members answer the goal at once, and one of the drafts that pass is picked."""
    ranked = options.pick not in ("first", "vote")
    rivals = [speaker for speaker in options.speakers if not (ranked and speaker == options.pick)]
    if not rivals:
        raise SetupError(
            f"{options.pick} ranks the drafts, so nobody is left to write one. Add some."
        )
    drafts = {f"by-{rival}": _task(f"by-{rival}", DONE, rival, gated=True) for rival in rivals}
    pick = Step(
        kind="split",
        branches=tuple(drafts),
        pick="first" if options.pick == "first" else "vote",
        speakers=(options.pick,) if ranked else (),
        on={"pass": DONE, "reject": "pick"},
    )
    return _flow("competitive", {"pick": pick, **drafts})


def round_robin(options: FlowOptions) -> Flow:
    """The members speak in turn until one of them concludes."""
    speak = _turn("speak", _DISCUSS, {"say": "speak", "error": "speak"}, in_turn=True)
    return _flow("round_robin", {"speak": speak, "conclude": _conclusion()})


def _flow(name: str, steps: dict[str, Step]) -> Flow:
    return Flow(name=name, start=next(iter(steps)), steps=steps)


def _task(name: str, then: str, *speakers: str, gated: bool = False, bids: bool = False) -> Step:
    on: dict[Signal, str] = {"pass": then, "reject": name}
    return Step(kind="task", speakers=speakers, on=on, gated=gated, bids=bids)


def _turn(name: str, instruction: str, on: dict[Signal, str], **more: object) -> Step:
    on = {**on, "pass": DONE, "reject": name, "stall": "conclude"}
    return Step.model_validate({"kind": "turn", "instruction": instruction, "on": on, **more})


def _conclusion(**more: object) -> Step:
    on = {"pass": DONE, "reject": "conclude"}
    if "speakers" not in more:  # anyone may conclude, so if one member fails the next one tries
        on["error"] = "conclude"
    return Step.model_validate({"kind": "turn", "instruction": _CONCLUDE, "on": on, **more})


FLOWS: dict[str, Callable[[FlowOptions], Flow]] = {
    flow.__name__: flow
    for flow in (
        qav,
        autonomous,
        centralized,
        collaborative,
        distributed,
        hierarchical,
        competitive,
        round_robin,
    )
}
