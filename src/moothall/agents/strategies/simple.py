"""The strategies that take one thought or none: `direct`, `chain_of_thought` and `reflexion`."""

from moothall.agents.llm.mind import Mind
from moothall.config.options import Options


class Direct(Options):
    """Reply at once, and use tools on the way."""

    async def __call__(self, mind: Mind) -> None:
        return None


class ChainOfThought(Options):
    """Reason in one call, and reply in the next."""

    async def __call__(self, mind: Mind) -> str:
        reasoning = await mind.think("Do not answer yet. Think it through, step by step.")
        return f"Your reasoning:\n{reasoning}"


class Reflexion(Options):
    """Turn each rejection into a lesson, which is recalled in later attempts and rooms."""

    async def __call__(self, mind: Mind) -> str | None:
        if mind.work.attempt == 1:
            return None
        request = (
            "Do not answer yet. Why was that rejected? State the lesson as one or two sentences of "
            "advice for the next time that you get such a request."
        )
        lesson = await mind.think(request, brief=True)
        await mind.remember(lesson)
        return f"The lesson from your last attempt: {lesson}"
