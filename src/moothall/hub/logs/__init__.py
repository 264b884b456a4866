"""Append to hash-chained logs, and work out whose storage quota pays for each append."""
