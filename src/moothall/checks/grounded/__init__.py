"""A draft against what its authors have really retrieved and computed."""

from moothall.checks.grounded.check import Grounded

__all__ = ["Grounded"]
