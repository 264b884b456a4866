"""What all tools share: their base class, and the toolbox that approves and records each use."""
