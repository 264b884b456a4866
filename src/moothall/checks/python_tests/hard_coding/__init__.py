"""Detect a draft that looks up the tests' inputs, instead of solving the task.

`lookups` finds which literals each function matches and returns, as `keys`. `detect` decides
whether they amount to a table of the tests, and `plausibility` says what honest code may hold.
"""
