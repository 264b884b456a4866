"""The checks that a draft must pass before it is delivered. A team runs the cheapest first.

A check is a subclass of `check.Check`. Small ones are in `rule_based` and `judged`, and each large
one has a package. To add a check, write its file and import it in `__init__.pyi`: that one line
makes it public, and `entries` then accepts its `key` in team files. Each is imported at its first
use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
