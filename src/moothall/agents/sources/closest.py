"""Pick the passages that a small model is to read, from all that a room has found.

A search always finds something, and the model takes whatever looks alike for the answer. So one
member's best passage is left out as soon as another member has a far better one.
"""

from collections.abc import Sequence

from moothall.protocol.work.tool_uses import Source

_MAX_PER_QUESTION = 3
_MIN_LOG_ODDS = -4
_MAX_LOG_ODDS_BEHIND = 3


def closest_passages(questions: Sequence[str], found: Sequence[Source]) -> list[Source]:
    """Return the passages that best answer each question, in the questions' order."""
    closest = (passage for question in questions for passage in _closest(question, found))
    return list(dict.fromkeys(closest))


def _closest(question: str, found: Sequence[Source]) -> Sequence[Source]:
    from moothall.search.names import first_to_name
    from moothall.search.reranker import rerank

    scores = rerank(question, found)
    if not scores:
        return found
    needed = max(_MIN_LOG_ODDS, max(scores.values()) - _MAX_LOG_ODDS_BEHIND)
    close = [passage for passage in scores if scores[passage] >= needed][:_MAX_PER_QUESTION]
    return [*close, *first_to_name(question, scores)]
