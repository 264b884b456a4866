"""Run a file of tests, as a script or under pytest, and report the outcome from `main`."""
