"""Parse what models write: code, JSON, verdicts, quantities and quotations."""
