"""Moved to `moothall.studies.requests`."""

from moothall.studies.requests import *  # noqa: F403
