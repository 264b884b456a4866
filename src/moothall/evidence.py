"""For checks of your own: the readers of figures and quotations that the stock checks use."""

from moothall.parsing.quantities import Evidence, figures_in
from moothall.parsing.quotations.matching import occurs, quotations_in

__all__ = ["Evidence", "figures_in", "occurs", "quotations_in"]
