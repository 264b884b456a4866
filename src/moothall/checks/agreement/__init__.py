"""Checks that need no answer key: models solve the problem without the draft, and must agree.

`solutions` collects and counts those solutions. `answers` and `programs` say how to write and
compare each kind. `inputs` finds what to call programs with, and `observer` calls them.
"""
