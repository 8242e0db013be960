"""MAP-Elites: the best program of each kind, on a grid or in Voronoi cells."""

from bisect import insort
from collections.abc import Mapping, Sequence
from functools import cache
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.config import Config
from evolve.population.descriptors import describe
from evolve.population.selector import Cell, Load, Selection, Selector
from evolve.program import Objectives, Program

Place = tuple[int, ...]
_HEADROOM = 0.25  # of a range that grows, so that it seldom has to


class Grid(Selector):
    """The ranges follow the programs. Elites that a wider range puts in one cell share it, until
    a newcomer beats them all."""

    def __init__(self, config: Config) -> None:
        self._rank = Objectives(config.objectives).rank
        self._settings = config.population
        self._ranges: dict[str, tuple[float, float]] = {}
        self._cells: dict[Place, list[Program]] = {}
        self._located: dict[int, Cell] = {}
        self._worst_first: list[Program] = []

    def wants(self, program: Program) -> bool:
        values = describe(program, self._settings.descriptors)
        return self._is_outside(values) or self._beats(program, self._place(values))

    def add(self, program: Program) -> None:
        values = describe(program, self._settings.descriptors)
        if self._is_outside(values):
            self._widen(values)
        elif self._beats(program, place := self._place(values)):
            for beaten in self._cells.pop(place, []):
                self._worst_first.remove(beaten)
                del self._located[beaten.id]
        else:
            return
        insort(self._worst_first, program, key=self._rank)
        self._put(program, values)

    def select(self, rng: Random, children: Mapping[int, int]) -> Selection:
        # The better of two cells: a run has hundreds of samples, too few to serve all cells alike.
        cells = rng.choices(list(self._cells.values()), k=2)
        parent = max(map(rng.choice, cells), key=self._rank)
        others = [self._worst_first[-1], *(rng.choice(cell) for cell in cells)]
        return Selection(parent, [each for each in dict.fromkeys(others) if each is not parent])

    def elites(self) -> Sequence[Program]:
        return self._worst_first[::-1]

    def cell(self, elite: Program) -> Cell:
        return self._located[elite.id]

    def snapshot(self) -> Any:
        return [self._ranges, [elite.id for cell in self._cells.values() for elite in cell]]

    def restore(self, snapshot: Any, load: Load) -> None:
        self._ranges, elites = snapshot[0], load(snapshot[1])
        self._worst_first = sorted(elites, key=self._rank)
        for elite in elites:
            self._put(elite, describe(elite, self._settings.descriptors))

    def _place_of(self, point: Sequence[float]) -> Place:
        """The cell of a point in the unit cube."""
        bins = self._settings.bins
        return tuple(min(int(share * bins), bins - 1) for share in point)

    def _place(self, values: Mapping[str, float]) -> Place:
        return self._place_of(
            [
                # Halved, since the span of two finite numbers can overflow.
                (values.get(name, low) / 2 - low / 2) / (high / 2 - low / 2 or 1)
                for name, (low, high) in self._ranges.items()
            ]
        )

    def _beats(self, program: Program, place: Place) -> bool:
        return all(self._rank(program) > self._rank(each) for each in self._cells.get(place, []))

    def _is_outside(self, values: Mapping[str, float]) -> bool:
        return not self._ranges or any(
            not low <= values.get(name, low) <= high for name, (low, high) in self._ranges.items()
        )

    def _widen(self, values: Mapping[str, float]) -> None:
        for name in self._settings.descriptors:
            value = values.get(name, self._ranges.get(name, (0.0,))[0])
            low, high = self._ranges.get(name, (value, value))
            room = _HEADROOM * high - _HEADROOM * low
            wider = np.nan_to_num([min(value, low - room), max(value, high + room)]).tolist()
            self._ranges[name] = (
                wider[0] if value < low else low,
                wider[1] if value > high else high,
            )
        self._cells = {}
        for elite in self._worst_first:
            self._put(elite, self._located[elite.id].descriptors)

    def _put(self, elite: Program, values: Mapping[str, float]) -> None:
        place = self._place(values)
        self._cells.setdefault(place, []).append(elite)
        self._located[elite.id] = Cell(place, values)


class Voronoi(Grid):
    """CVT-MAP-Elites: as many cells as are asked for, however many descriptors there are."""

    def _place_of(self, point: Sequence[float]) -> Place:
        centres = _centres(self._settings.cells, len(point))
        return (int(np.square(centres - point).sum(axis=1).argmin()),)


@cache
def _centres(count: int, dimensions: int) -> NDArray[np.float64]:
    """Spread evenly over the unit cube, by Lloyd's algorithm."""
    rng = Random(0)  # unlike numpy's generators, it gives the same numbers in every version
    points = np.array([[rng.random() for _ in range(dimensions)] for _ in range(30 * count)])
    centres = points[:count].copy()
    for _ in range(15):
        nearest = (np.square(centres).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        for index in np.unique(nearest):
            centres[index] = points[nearest == index].mean(axis=0)
    return centres
