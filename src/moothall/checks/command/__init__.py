"""The `command` check: a compiler, linter or test script exits with 0."""
