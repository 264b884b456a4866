"""The `rerun` check: the draft's script, run again, must give the draft's figures and files.

`check` runs the script and compares its files. Then `audit` requires each figure to be printed, and
to depend on the data: it reruns the script on `alterations` of the data, also within
`workbooks_and_sqlite` such as workbooks, and with its made-up `operands` replaced. `implied_claims`
finds figures that only seem to need no computing.
"""

from moothall.checks.rerun.check import Rerun

__all__ = ["Rerun"]
