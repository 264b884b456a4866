import hashlib
import inspect
from importlib.metadata import version
from pathlib import Path

import pytest

from moothall.models.entailment.model import EntailmentModel, Relation
from moothall.weights import onnx_encoder


@pytest.fixture(autouse=True)
def _remember_relations(pytestconfig, monkeypatch):
    """Put each premise and claim to the real model once, and keep its answer in pytest's cache.

    An answer costs a second of CPU, and many tests share their true claims. The key covers the
    model's name and the code that runs it. `pytest --cache-clear` asks everything again.
    """
    cache = getattr(pytestconfig, "cache", None)
    if cache is None:
        return
    sources = sorted(Path(inspect.getfile(EntailmentModel)).parent.glob("*.py"))
    sources.append(Path(onnx_encoder.__file__))
    code = [version("onnxruntime"), version("tokenizers"), *map(Path.read_text, sources)]
    ask = EntailmentModel.relation

    def relation(model, premise, claim):
        question = repr([code, model.name, premise, claim])
        key = f"entailment/{hashlib.sha256(question.encode()).hexdigest()}"
        answer = cache.get(key, None)
        if answer is None:
            answer = ask(model, premise, claim)
            cache.set(key, answer)
        return Relation(*answer)

    monkeypatch.setattr(EntailmentModel, "relation", relation)
