"""`moothall` with a planted fault: it acknowledges appends, and commits only every hundredth."""

import itertools
from contextlib import contextmanager

from moothall.cli import main
from moothall.store.sqlite.database import Database

_counted = itertools.count()


@contextmanager
def transaction(self):
    if not self._db.in_transaction:
        self._db.execute("BEGIN IMMEDIATE")
    yield self._db
    if next(_counted) % 100 == 0:
        self._db.commit()


if __name__ == "__main__":
    Database.transaction = transaction
    main()
