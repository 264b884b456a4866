"""Agents that work as a team, where no answer is delivered until someone else has checked it.

The names in `__init__.pyi`, `moothall.checks`, `moothall.tools`, `moothall.evidence` and
`moothall.testing` are public, with the attributes and methods that the manual names. All else is
internal. Each name is imported at its first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("testing")  # `import *` would pay for importing pydantic-ai
