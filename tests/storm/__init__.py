"""The fault run. `make faults` runs it at length, and docs/reliability.md describes it."""
