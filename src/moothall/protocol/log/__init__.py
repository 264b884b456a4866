"""The hash-chained log: events and their facts, signed receipts, exports and their verification."""
