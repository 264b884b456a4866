"""What a model is shown. What stays the same between attempts comes first, for prefix caches."""

from moothall.client import passages
from moothall.client.work import Work
from moothall.models.prompt import Passage, Prompt
from moothall.protocol.cards import Card
from moothall.protocol.values import JsonObject


def role(card: Card) -> str:
    return f"You are {card.name}. {card.description}".strip()


def task(work: Work, role: str, *, only_code: bool) -> Prompt:
    """The request comes last, since a small model imitates whatever it read last.

    Two repairs are followed by a fresh sample, since a model can get stuck on its own draft.
    """
    last = work.brief.rejections[-1] if work.brief.rejections else None
    fresh = work.attempt % 3 == 1
    request = [Passage(work.prompt, whole=True)]
    if last and fresh:
        request.insert(0, Passage(f"An earlier answer was rejected.\n{last.feedback}"))
    elif last:
        request += [
            Passage(last.content.text, role="assistant"),
            Passage(f"That was rejected.\n{last.feedback}"),
            Passage("Find the cause, and reply with a corrected answer in full."),
        ]
    return Prompt(
        system=f"{role}\n{work.instruction}".strip(),
        passages=(
            *passages.materials(work),
            *passages.history(work, work.prompt),
            *request,
            *passages.last_error(work),
        ),
        attachments=tuple(artifact for artifact in work.artifacts if artifact.is_media),
        schema=work.brief.output,
        only_code=only_code,
        vary=bool(work.feedback),
    )


def turn(work: Work, role: str) -> Prompt:
    # A small model picks well only among the moves that make sense.
    answered = bool(work.history) and work.history[-1].kind == "answer"
    schema: JsonObject = {
        "type": "object",
        "properties": {
            "move": {"type": "string", "enum": ["ask", "conclude"] if answered else ["ask"]},
            "prompt": {"type": "string", "description": "Your request, or empty to conclude"},
            "instruction": {"type": "string", "description": "How to answer it"},
        },
        "required": ["move", "prompt"],
        "additionalProperties": False,
    }
    return Prompt(
        system=f"{role}\n{work.instruction}",
        passages=(
            Passage(f"The goal:\n{work.goal}", whole=True),
            *passages.materials(work),
            *passages.history(work, work.goal),
            *(
                [Passage(f"Your last move was turned down.\n{work.feedback}")]
                if work.feedback
                else []
            ),
            Passage("What is your next move?"),
        ),
        attachments=tuple(artifact for artifact in work.artifacts if artifact.is_media),
        schema=schema,
        vary=bool(work.feedback),
    )
