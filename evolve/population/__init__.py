"""Islands, and the selectors that decide what each keeps. All in memory."""

from evolve.population.islands import Arrival, Population
from evolve.population.selector import Cell, Selection, Selector

__all__ = ["Arrival", "Cell", "Population", "Selection", "Selector"]
