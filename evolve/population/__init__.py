"""Islands, and the selectors that decide what each keeps. All in memory."""

from evolve.population.islands import Arrival, Population
from evolve.population.selector import Selection, Selector

__all__ = ["Arrival", "Population", "Selection", "Selector"]
