import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import trim_mean

from cipherhop.experiments import statistics
from support.noise import NOISES, false_winners, found


@given(st.lists(st.floats(1, 1e9), min_size=1, max_size=60), st.floats(0, 100))
def test_percentiles_are_numpys_and_lie_in_their_interval(values, q):
    value, low, high = statistics.percentile(values, q)
    assert value == pytest.approx(np.percentile(values, q))
    assert statistics.percentiles(values, [q]) == [value]
    assert np.isnan(low) if len(values) < 4 else low <= value <= high


def test_a_lost_sample_is_the_slowest():
    assert statistics.percentiles([1, 2, np.inf], [50, 99]) == [2, np.inf]


def test_intervals_cover_the_median_only_if_taken_over_blocks():
    random = np.random.default_rng(1)
    blocks = np.arange(20).repeat(20)
    runs = [random.normal(size=20)[blocks] + random.normal(size=400) for _ in range(600)]

    def coverage(labels):
        estimates = [statistics.percentile(run, 50, labels) for run in runs]
        return np.mean([low < 0 < high for _, low, high in estimates])

    assert 0.93 < coverage(blocks) < 0.98
    assert coverage(None) < 0.6


@pytest.mark.parametrize("noise", NOISES)
def test_a_cipher_seldom_beats_itself(noise):
    assert false_winners(noise, runs=120, contestants=2, conditions=1) <= 0.05


@pytest.mark.parametrize("noise", ["normal", "heavy tails", "skewed"])
def test_a_delay_of_five_percent_is_found(noise):
    assert found(noise, runs=20, contestants=12, conditions=9, rounds=40) >= 0.95


def test_drift_between_rounds_cancels():
    random = np.random.default_rng(2)
    drift = random.uniform(100, 300, (20, 1))
    times = pd.DataFrame(drift * [1, 1.02] * random.normal(1, 0.002, (20, 2)), columns=["a", "b"])
    [pair] = statistics.compare(times).itertuples()
    assert pair.verdict == "faster"
    assert pair.ratio == pytest.approx(np.exp(trim_mean(np.log(times.a / times.b), 0.2)))
    assert pair.ratio_low < 1 / 1.02 < pair.ratio_high
    assert pair.difference_low < pair.difference < pair.difference_high < 0


@given(st.integers(0, 2**32 - 1), st.integers(1, 12), st.floats(1e-3, 1e3))
def test_order_and_unit_change_no_verdict(seed, rounds, unit):
    random = np.random.default_rng(seed)
    times = pd.DataFrame(random.lognormal([0, 0.1, 1], 0.1, (rounds, 3)), columns=list("abc"))
    times = times.mask(random.random(times.shape) < 0.1)
    forward = statistics.compare(times)
    backward = statistics.compare(times[list("cba")] * unit)[::-1]
    turned = backward.verdict.replace({"faster": "slower", "slower": "faster"})
    assert list(forward.verdict) == list(turned)
    assert ((forward.p < statistics.VERDICT_ALPHA) == (forward.verdict != "unclear")).all()


def test_three_rounds_or_equal_times_give_no_verdict():
    for times in ({"a": [1, 1, 1], "b": [9, 9, 9]}, {"a": [2] * 9, "b": [2] * 9}):
        assert list(statistics.compare(pd.DataFrame(times)).verdict) == ["unclear"]
