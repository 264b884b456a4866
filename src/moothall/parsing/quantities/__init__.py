"""Read the quantities in a text, for the checks, the scorers and the templates.

`notation` and `number_words` find the numerals, and `reader` gives each its sign, scale and unit
from `vocabulary`. `evidence` says whether other texts support a quantity, and `results` finds the
one that a worked answer comes to.
"""

from moothall.parsing.quantities.evidence import Evidence, figures_in
from moothall.parsing.quantities.quantity import Amount, Quantity
from moothall.parsing.quantities.reader import find_quantities
from moothall.parsing.quantities.results import (
    find_result,
    find_result_value,
    is_same_amount,
    is_same_number,
    parse_amount,
)

__all__ = [
    "Amount",
    "Evidence",
    "Quantity",
    "figures_in",
    "find_quantities",
    "find_result",
    "find_result_value",
    "is_same_amount",
    "is_same_number",
    "parse_amount",
]
