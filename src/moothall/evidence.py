"""Find and verify figures and quotations in checks of your own, as the stock checks do."""

from moothall.parsing.quantities import Evidence, figures_in
from moothall.parsing.quotations.matching import occurs, quotations_in

__all__ = ["Evidence", "figures_in", "occurs", "quotations_in"]
