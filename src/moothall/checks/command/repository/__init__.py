"""Check a change to a repository with a command, in a way that weakening the tests cannot pass.

`gate` has the order of things. It refuses what `workspace.protection` forbids, and what `screening`
finds in the `change`'s source. It then `runs` the user's tests as they were, and the whole change.
Each run is compared with the baseline: `conduct` looks for a run that was swayed, `hard_coding` for
answers that were copied, and `flakiness` for outcomes that were luck. `failures` decides which
tests may go on failing. `attachments` makes a repository of the files that an asker has attached.
"""
