"""The tools that a model can call. Any typed function is a tool too.

A tool is a subclass of `core.tool.Tool`. To add one, write its file and import it in
`__init__.pyi`: that one line makes it public, and `entries` then accepts its `key` in team files.
Each is imported at its first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
