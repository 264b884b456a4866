"""The gate: the only way from a draft to an answer.

Checks run one at a time, and the first rejection ends the round. A draft passes only when every
check has passed it. An `inconclusive` verdict repeats the check, and never the draft.

`checks.py` says which checks a draft faces, `verdicts.py` records their verdicts, `rulings.py`
passes or rejects the draft, and `receipt.py` words the receipt.
"""
