"""How often a run claims a gain that is not there, and how often it finds one of twice the noise.

python -m benchmarks.noise --runs 100 --children 50
"""

import argparse
import asyncio
from itertools import product

from tests.simulated import NOISES, simulate

SPEEDS = {"quick": 0.01, "slow": 10.0}


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--children", type=int, default=50)
    options = parser.parse_args()
    print("| Noise | Evaluator | False claims | Gain found and shown | Evaluations a child |")
    print("|---|---|---|---|---|")
    for noise, speed in product(NOISES, SPEEDS):
        settings = {"children": options.children, "noise": noise, "seconds": SPEEDS[speed]}
        equal = [await simulate(n, gain=0, **settings) for n in range(options.runs)]
        better = [await simulate(n, gain=2, **settings) for n in range(options.runs)]
        false = sum(run["claimed"] for run in equal)
        found = sum(run["claimed"] and run["quality"] > 0 for run in better)
        cost = sum(run["evaluations"].total() for run in equal) / options.runs / options.children
        print(f"| {noise} | {speed} | {false} | {found} | {cost:.1f} |", flush=True)


if __name__ == "__main__":
    asyncio.run(main())
