"""Environment steps until CartPole-v1 is solved: an evolved program beside three trained networks.

    pip install ".[cartpole]"
    python examples/cartpole.py

Solved means 475 steps on average over the task's 100 held-out episodes, which are not counted.
Each method is checked whenever its own training says that it has reached that score.
"""

import argparse
import asyncio
import random
import statistics
import tempfile
from contextlib import closing
from pathlib import Path
from sqlite3 import connect

import gymnasium
import neat
import numpy as np
from sb3_contrib import TRPO

from evolve import session
from evolve.optimize import AntitheticES
from evolve.store import Store
from evolve.task import Task

SOLVED = 475
MOST_STEPS = 1_000_000
HIDDEN = 8


class World:
    """Counts the steps of training."""

    def __init__(self, seed):
        self.steps = 0
        self._rng = random.Random(seed)
        self._world = gymnasium.make("CartPole-v1")

    def train(self, policy):
        lengths = [self._play(policy, self._rng.randrange(100, 2**31)) for _ in range(2)]
        self.steps += sum(lengths)
        return statistics.mean(lengths)

    def is_solved_by(self, policy):
        return statistics.mean(self._play(policy, seed) for seed in range(100)) >= SOLVED

    def _play(self, policy, seed):
        state, _ = self._world.reset(seed=seed)
        for step in range(1, 501):
            state, _, fell, _, _ = self._world.step(int(policy(state)))
            if fell:
                return step
        return 500


def evolved_program(seed):
    settings = {"seed": seed, "workers": 1, "local_search.alone": True}
    task = Task.load("cartpole", {**settings, "budget.target": 500, "budget.minutes": 3})
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "db"), create=True) as store:
        run = asyncio.run(session.start(task, store))
        solved = run.held_out(run.program("best")).metrics["steps"] >= SOLVED
        # Two episodes an evaluation. One that was ended early counts as the longest possible.
        query = """SELECT sum(2 * coalesce(metrics ->> 'steps', 500 * (status = 'familiar')))
                   FROM evaluations WHERE purpose != 'held_out'"""
        with closing(connect(store.path)) as database:
            return round(database.execute(query).fetchone()[0]) if solved else None


def openai_es(seed):
    def network(weights):
        first, second = weights[: 4 * HIDDEN].reshape(4, HIDDEN), weights[4 * HIDDEN :]
        return lambda state: np.tanh(state @ first) @ second > 0

    world = World(seed)
    start = np.random.default_rng(seed).normal(0, 0.1, 5 * HIDDEN)
    optimizer = AntitheticES(start, step=0.5, seed=seed)
    while world.steps < MOST_STEPS:
        lengths = []
        for policy in map(network, optimizer.ask()):
            lengths.append(world.train(policy))
            if lengths[-1] >= SOLVED and world.is_solved_by(policy):
                return world.steps
        optimizer.tell([-length for length in lengths])
    return None


def neat_network(seed):
    world, solved_at = World(seed), []
    parts = (neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet)
    config = neat.Config(*parts, neat.DefaultStagnation, Path(__file__).with_name("neat.ini"))

    def score(genomes, config):
        for _, genome in genomes:
            network = neat.nn.FeedForwardNetwork.create(genome, config)

            def policy(state, network=network):
                return network.activate(state)[0] > 0

            genome.fitness = world.train(policy)
            if not solved_at and genome.fitness >= SOLVED and world.is_solved_by(policy):
                solved_at.append(world.steps)

    random.seed(seed)
    population = neat.Population(config)
    while world.steps < MOST_STEPS and not solved_at:
        population.run(score, 1)
    return solved_at[0] if solved_at else None


def trpo(seed):
    world, agent = (
        World(seed),
        TRPO("MlpPolicy", "CartPole-v1", n_steps=512, seed=seed, device="cpu"),
    )

    def policy(state):
        return agent.predict(state, deterministic=True)[0]

    while agent.num_timesteps < MOST_STEPS:
        agent.learn(2048, reset_num_timesteps=False)
        if world.train(policy) >= SOLVED and world.is_solved_by(policy):
            return agent.num_timesteps + world.steps
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    for method in (evolved_program, openai_es, neat_network, trpo):
        results = (f"{method(seed) or 'not solved':>12}" for seed in seeds)
        print(f"{method.__name__:16}", *results, flush=True)
