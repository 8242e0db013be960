"""CMA-ES, by the `cmaes` library."""

import numpy as np

from evolve.optimize.optimizer import Array, Optimizer, best_first

_MOST_CORRELATED = 100  # dimensions; a full covariance costs their cube for each point


class CMAES(Optimizer):
    """Once it has converged, it restarts with twice the batch (IPOP)."""

    def _begin(self) -> None:
        from cmaes import CMA, SepCMA

        # The library needs two dimensions, so a lone coordinate gets a companion that does nothing.
        self._cma = (CMA if self.dimension <= _MOST_CORRELATED else SepCMA)(
            np.zeros(max(2, self.dimension)),
            sigma=1.0,
            population_size=max(4, self.batch),
            seed=int(self._rng.integers(2**31)),
        )
        self._flat_batches = 0

    def _propose(self) -> Array:
        self._drawn = np.array([self._cma.ask() for _ in range(self._cma.population_size)])
        return self._drawn[:, : self.dimension]

    def _learn(self, points: Array, values: Array) -> None:
        # A point outside the bounds was scored on their edge, and pays for the distance to it.
        outside = ((points - self._inside(points)) ** 2).sum(axis=1)
        worked = values[np.isfinite(values)]
        spread = np.ptp(worked) if worked.size else 0.0
        penalised = (
            values + outside * (spread or 1.0) / ((points - points.mean(0)) ** 2).sum(1).mean()
        )
        ranks = np.argsort(best_first(penalised))
        self._cma.tell(list(zip(self._drawn, map(float, ranks), strict=True)))
        self._flat_batches = self._flat_batches + 1 if spread <= 1e-14 * abs(values.min()) else 0
        if (
            self._flat_batches >= 10
            or np.ptp(points, axis=0).max() < 1e-14
            or self._cma.should_stop()
        ):
            self.batch *= 2
            self._begin()
