"""Studies: people or models rate answers by a rubric, or compare two answers blind.

Importing this package registers its requests, handlers and routes with the hub. Only the facts that
a study stores are elsewhere, in `protocol/log/studies.py`: every hub must be able to read and erase
those, whether or not it has loaded this package.
"""

from moothall.studies import handlers  # noqa: F401
