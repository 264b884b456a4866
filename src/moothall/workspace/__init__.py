"""Snapshot a user's folder, work on copies of it, and apply a patch to it, all through git.

A `Repository` is a private git store of one snapshot. It lends each author and each check a
`WorkingCopy`, whose difference from the snapshot is a draft. `listing` decides which files count,
`protection` which of them an author must leave alone, and `apply` is the only code that writes to
the user's folder.

Nothing here is async, and git never runs with settings that an author could have written.
"""
