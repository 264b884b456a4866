"""Run code that nobody trusts: without network, without the user's files, and within limits.

`run.run_program` takes a `Program`, and the kind of sandbox that `isolation` has chosen. It writes
the program's files (`staging`), and shows it only what its Python needs (`interpreter`). On Linux
the `launcher` starts it, under `bubblewrap` or Landlock, and elsewhere in a `container`. The
`watchdog` enforces the limits. `exit_guard` and the `recorder` run inside, for the `command` check.
"""
