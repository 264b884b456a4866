"""Detect each kind of sensitive value by its form, or by the words before it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
