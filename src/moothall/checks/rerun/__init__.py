"""Run a draft's script again, and hold its figures and files to what comes out."""

from moothall.checks.rerun.check import Rerun

__all__ = ["Rerun"]
