"""Times one job in blocks of many calls."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from resource import RUSAGE_THREAD, getrusage
from timeit import Timer
from typing import NamedTuple

from .checks import Job
from .records import Contestant

NATIVE, PYTHON = "C", "Python"

Clock = Callable[[], float]


class Cost(NamedTuple):
    """Of a whole block.

    `ns` is the thread's CPU time, which leaves out what other programs took. If the code itself
    waited, as for a hardware engine, it is the wall time.
    """

    ns: float
    wall_ns: float
    cycles: float
    start_unix: float
    end_unix: float


@dataclass
class Case:
    """A job, timed in a native loop or in a loop of Python calls."""

    contestant: Contestant
    job: Job
    via: str
    loop: Callable[[int], object]
    calls: int = 1  # In a block.
    seconds: float = 0  # Roughly, for one call.

    def calibrate(self, block_s: float) -> None:
        """Finds how many calls fill a block."""
        calls = 1
        while (spent := self.measure(calls).ns / 1e9) < min(block_s, 0.01) / 4:
            calls *= 8
        self.seconds = spent / calls
        self.calls = max(1, round(block_s / self.seconds))

    def measure(self, calls: int, cycles: Clock = lambda: math.nan) -> Cost:
        """The cost of this many calls, less that of a loop of none."""
        if calls > 1:
            self.loop(1)  # Another case has just had the caches.
        empty, full = _cost(self.loop, 0, cycles), _cost(self.loop, calls, cycles)
        ns, wall_ns, counted = (full[index] - empty[index] for index in range(3))
        return Cost(ns, wall_ns, counted, full.start_unix + empty.ns / 1e9, full.end_unix)


def cases(contestant: Contestant, job: Job) -> list[Case]:
    call, repeat = job.operation
    found = [Case(contestant, job, NATIVE, partial(repeat, job.data))] if repeat else []
    if contestant.has_python_api:
        timer = Timer("call(data)", globals={"call": call, "data": job.data})
        found.append(Case(contestant, job, PYTHON, timer.timeit))
    return found


def _cost(loop: Callable[[int], object], calls: int, cycles: Clock) -> Cost:
    waits = _waits()
    started, first_cycle, wall = time.time(), cycles(), time.perf_counter_ns()
    cpu = time.thread_time_ns()
    loop(calls)
    cpu, wall = time.thread_time_ns() - cpu, time.perf_counter_ns() - wall
    counted, ended = cycles() - first_cycle, time.time()
    return Cost(wall if _waits() > waits else cpu, wall, counted, started, ended)


def _waits() -> int:
    """How often this thread has given up the CPU of its own accord."""
    return getrusage(RUSAGE_THREAD).ru_nvcsw
