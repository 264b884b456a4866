"""The stock strategies, which are what a model does before it replies.

A strategy is an async function of a Mind. It returns notes for the model to reply with, or else a
move that takes the reply's place. `__init__.pyi` lists them, and each is imported at its first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
