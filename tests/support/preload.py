"""Import what most commands need, once, in the process that `forked` forks from."""

import gc
import sys
from importlib import import_module

from pydantic import BaseModel

MODULES = (
    "moothall.cli",
    "moothall.evals.evaluate",
    "moothall.models.providers",
    "moothall.server.serve",
    "moothall.teams.join",
    "openai.resources.chat.chat",
    "pydantic_ai.models.openai",
)
PATH = list(sys.path)  # or a fork would get all that earlier tests have added to theirs


def build(model):
    if model.__module__.startswith("moothall."):
        model.model_rebuild()
    for kind in model.__subclasses__():
        build(kind)


for name in MODULES:
    import_module(name)
build(BaseModel)
gc.freeze()
