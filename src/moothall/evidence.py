"""For checks of your own: the readers of figures and quotations that the stock checks use."""

from moothall.reading.quantities import Evidence, figures_in
from moothall.reading.quotations import occurs, quotations_in

__all__ = ["Evidence", "figures_in", "occurs", "quotations_in"]
