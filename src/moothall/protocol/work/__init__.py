"""The parts of a piece of work: content, moves, tool uses, verdicts and what it costs."""
