"""Simulated block times, to count how often verdicts are false and how often a delay is found."""

import numpy as np
import pandas as pd

from cipherhop.experiments import statistics

# The logarithm of each block's time, for a shape of (rounds, contestants).
NOISES = {
    "normal": lambda random, shape: random.normal(0, 0.02, shape),
    "heavy tails": lambda random, shape: 0.015 * random.standard_t(2, shape),
    "skewed": lambda random, shape: 0.02 * random.lognormal(0, 1, shape),
    "slow spells": lambda random, shape: (
        random.normal(0, 0.015, shape) + 0.3 * (random.random(shape) < 0.15)
    ),
    "two noisy contestants": lambda random, shape: (
        random.normal(0, 0.01, shape) * np.where(np.arange(shape[1]) < 2, 4, 1)
    ),
}


def _verdicts(random, noise, rounds, contestants, conditions, delay=0.0):
    drift = random.normal(0, 0.1, (rounds, 1))
    times = pd.DataFrame(np.exp(drift + NOISES[noise](random, (rounds, contestants))))
    times[0] *= 1 + delay
    return statistics.compare(times, conditions)


def false_winners(noise, runs, contestants, conditions, rounds=20):
    """The share of runs among equals that have a verdict on any pair in any condition."""
    random = np.random.default_rng(0)
    tables = (
        _verdicts(random, noise, rounds, contestants, conditions) for _ in range(runs * conditions)
    )
    false = np.array([(table.verdict != "unclear").any() for table in tables])
    return false.reshape(runs, conditions).any(axis=1).mean()


def found(noise, runs, contestants, conditions, rounds=20):
    """The share of a contestant's pairs in which its delay of 5% gets the right verdict."""
    random = np.random.default_rng(0)
    tables = [_verdicts(random, noise, rounds, contestants, conditions, 0.05) for _ in range(runs)]
    return np.mean([table.verdict[table.a == 0] == "slower" for table in tables])
