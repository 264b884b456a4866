"""Score how well passages answer a query, with a model that reads the two together."""

import logging
from collections.abc import Sequence
from functools import cache

from moothall.config.environment import Settings
from moothall.errors import SetupError
from moothall.parsing.languages import detect_language
from moothall.protocol.work.tool_uses import Source
from moothall.search.bert_model import BertModel, BertUse

_RERANKER = BertUse(
    head="pair score",
    max_tokens=384,
    purpose="ranks the passages of documents",
    setting="MOOTHALL_RERANKER",
)


def shared_reranker() -> BertModel | None:
    """Return this process's model, unless it is switched off or cannot be had."""
    settings = Settings()
    return None if "none" in (settings.embeddings, settings.reranker) else _load(settings.reranker)


def rerank(query: str, passages: Sequence[Source]) -> dict[Source, float] | None:
    """Return each passage's log-odds of answering the query, best first.

    Return None if there is no model, or if it cannot read the query.
    """
    model = shared_reranker()
    if model is None or detect_language(query) != "en":
        return None
    scores = {passage: model.read(query, passage.text).item() for passage in passages}
    return dict(sorted(scores.items(), key=lambda scored: -scored[1]))


@cache
def _load(name: str) -> BertModel | None:
    try:
        return BertModel(name, _RERANKER)
    except SetupError as error:
        logging.getLogger("moothall").warning("Passages are not reranked. %s", error)
        return None
