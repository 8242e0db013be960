"""Gymnasium's CartPole-v1. The simulation runs in the judge, out of the controller's reach."""

import math

import gymnasium


def evaluate(program, seed):
    return play(program, [2 * seed + 100, 2 * seed + 101])


def held_out(program):
    return play(program, range(100))


def play(program, seeds):
    world = gymnasium.make("CartPole-v1")
    lengths = [episode(program.push, world, seed) for seed in seeds]
    return {"steps": sum(lengths) / len(lengths)}


def episode(push, world, seed):
    state, _ = world.reset(seed=seed)
    steps, fell, finished = 0, False, False
    while not (fell or finished):
        force = float(push(*state.tolist()))
        assert not math.isnan(force), "push returned NaN"
        state, _, fell, finished, _ = world.step(int(force > 0))
        steps += 1
    return steps
