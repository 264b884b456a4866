"""Choose the entailment model for a text's language."""

from moothall.config.environment import Settings
from moothall.errors import SetupError
from moothall.models.entailment.model import EntailmentModel, load
from moothall.parsing.languages import detect_language_if_clear

_UNKNOWN_LANGUAGES = frozenset(
    "ace ba dz fo fuv gug guw ht ig kab kik lg ln mt nso qu rw se sn st tg tk tt vo wa yo".split()  # noqa: SIM905
)
"""The identifier knows them, but neither they nor a close relative are in CC-100, the corpus on
which multilingual DeBERTa was trained."""


def load_english_model() -> EntailmentModel:
    return load(Settings().entailment)


def load_multilingual_model(*texts: str) -> EntailmentModel:
    """Return the model. Raise SetupError if it does not know the language of one of the texts."""
    for text in texts:
        language = detect_language_if_clear(text)
        if language in _UNKNOWN_LANGUAGES:
            raise SetupError(
                f"The entailment model does not know the language `{language}`. Give `grounded` "
                "a `judge: true`, and a language model will test the claims."
            )
    return load(Settings().entailment_multilingual)
