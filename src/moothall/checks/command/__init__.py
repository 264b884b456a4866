"""The `command` check: a compiler, linter or test script must exit with 0.

The user's script may load the draft into its own process, where the draft could end it or sway it.
So `screening` first rejects files that could do that unobserved. Then `check` runs the command,
with `sandbox.exit_guard` watching every Python in it. If it succeeds, `second_run` repeats its
Python tests with the draft in another process.

A change to a workspace, or to attached files, is checked by `repository` instead.
"""

from moothall.checks.command.check import Command

__all__ = ["Command"]
