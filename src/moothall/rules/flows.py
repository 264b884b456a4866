"""The flows. Each is a function from the members who speak, in order, to a table."""

from collections.abc import Callable, Sequence

from moothall.errors import SetupError
from moothall.protocol.charter import DELIVERED, Flow, Step

QUESTIONER_INSTRUCTION = (
    "Reach the goal by putting one request at a time to the answerer. Its last accepted answer is "
    "what gets delivered, so your last request must ask for the whole result. Conclude as soon as "
    "that answer meets the goal."
)


def qav(speakers: Sequence[str]) -> Flow:
    """Question, answer, validation. Without a questioner, the asker's goal is the one question."""
    match speakers:
        case [answerer]:
            answer = Step(speaker=answerer, kind="task", on={"pass": DELIVERED, "reject": "answer"})
            return Flow(name="qav", start="answer", steps={"answer": answer})
        case [questioner, answerer]:
            ask = Step(
                speaker=questioner,
                kind="turn",
                instruction=QUESTIONER_INSTRUCTION,
                on={"say": "answer", "pass": DELIVERED, "reject": "ask"},
            )
            answer = Step(speaker=answerer, kind="task", on={"pass": "ask", "reject": "answer"})
            return Flow(name="qav", start="ask", steps={"ask": ask, "answer": answer})
    raise SetupError(
        "The qav flow takes an answerer, or a questioner and then an answerer, besides its "
        f"validators; this team has {len(speakers)}. No agent can check its own drafts."
    )


FLOWS: dict[str, Callable[[Sequence[str]], Flow]] = {"qav": qav}
