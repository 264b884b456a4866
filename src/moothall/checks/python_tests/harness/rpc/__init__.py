"""Remote calls between the two processes, which both of them use in the same way.

A `peer` sends requests over the `channel`. The `codec` copies the plain types that `values` lists,
and keeps mutable copies in step. Any other object stays where it is, and the other process gets one
of the `proxies` for it, whose class is one of the `mirrors`. Each message also carries the changes
to the process's `settings` and `patches`, and `awaitables` bridges the two event loops.
"""
