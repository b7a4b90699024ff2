"""Synthetic sensor streams, and events to put into them."""

import math

START_US = 1_700_006_400 * 10**6  # A midnight.
STEP_SECONDS = 300
DAY = 86_400 // STEP_SECONDS


def _wander(random, memory, size):
    level = 0.0
    while True:
        level = memory * level + random.gauss(0, size)
        yield level


def _thermostat(random):
    level = 0.0
    while True:
        for target in (6, 0):
            for _ in range(random.randint(15, 40)):
                level += 0.1 * (target - level)
                yield level


def background(kind, count, random):
    """Times and values in which nothing happens."""
    gauss, cycle = random.gauss, _thermostat(random)
    quick, slow = _wander(random, 0.97, 0.25), _wander(random, 0.99, 0.04)
    shapes = {
        "white noise": lambda day, sun: 20 + gauss(0, 1),
        "wandering": lambda day, sun: 20 + next(quick) + gauss(0, 0.1),
        "daily swing": lambda day, sun: 20 + 4 * sun + next(slow) + gauss(0, 0.3),
        "whole degrees": lambda day, sun: round(20 + 1.5 * sun + next(slow) + gauss(0, 0.1)),
        "office hours": lambda day, sun: (80 if 0.37 < day % 1 < 0.75 else 20) * gauss(1, 0.04),
        "weekdays": lambda day, sun: (
            gauss(5, 0.7) + max(0, sun) * (4 if day % 7 > 5 else 12) * gauss(1, 0.15)
        ),
        "thermostat": lambda day, sun: next(cycle) + gauss(2, 0.1),
        "trend": lambda day, sun: day + gauss(0, 0.5),
        "skewed": lambda day, sun: random.lognormvariate(2 + 0.4 * sun, 0.45),
        "heavy tails": lambda day, sun: gauss(0, 1) / math.sqrt(random.gammavariate(2, 0.5)),
    }
    times = [START_US + n * STEP_SECONDS * 10**6 for n in range(count)]
    return times, [shapes[kind](n / DAY, math.sin(math.tau * n / DAY)) for n in range(count)]


BACKGROUNDS = (
    "white noise,wandering,daily swing,whole degrees,office hours,weekdays,thermostat,trend,"
    "skewed,heavy tails"
).split(",")
# In how many readings each event must be noticed.
EVENTS = {"spike": 1, "shift": 80, "dip": 200, "drift": 800, "stuck": 400, "noise": 150}


def with_event(values, event, start, random):
    """The values with an event, as large as their recent range or somewhat larger."""
    recent = values[start - 1500 : start]
    size, length = random.choice((-1, 1)) * (max(recent) - min(recent)), EVENTS[event]
    change = {
        "spike": lambda n, value: value + 1.5 * size * (n == 0),
        "shift": lambda n, value: value + 0.7 * size,
        "dip": lambda n, value: value + size * math.sin(math.pi * n / length) * (n < length),
        "drift": lambda n, value: value + 1.5 * size * min(1, n / length),
        "stuck": lambda n, value: values[start] if n < length else value,
        "noise": lambda n, value: value + random.gauss(0, 0.35 * size) * (n < length),
    }[event]
    return values[:start] + [change(n, value) for n, value in enumerate(values[start:])]
