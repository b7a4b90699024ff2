"""What the rules suggest to a designer, in plain words."""

from collections.abc import Sequence

import pandas as pd

from ..report.parts import Answer
from .mining import SIGNIFICANCE, Rule
from .sheets import phrase

MOST_POINTS = 3  # For and against, each.
# A class is cheap or dear if its mean place in the ranking is this far from the middle.
MARGIN = 0.15


def advise(rules: Sequence[Rule], costs: pd.DataFrame, classes: pd.DataFrame) -> Answer:
    """`rules` has the strongest first."""
    places = (costs.rank() - 0.5) / costs.count() - 0.5

    def dearness(rule: Rule) -> float:
        return places[rule.cost][classes[rule.cost] == rule.cost_class].mean()

    worth_telling = [rule for rule in rules if rule.p_alone <= SIGNIFICANCE]
    cheap = _points([rule for rule in worth_telling if dearness(rule) < -MARGIN])
    dear = _points([rule for rule in worth_telling if dearness(rule) > MARGIN])
    firm = sum(not rule.could_be_chance for rule in rules)
    figures = {"ciphers": str(len(costs)), "rules": str(len(rules)), "beyond chance": str(firm)}
    if not cheap and not dear:
        more = "Measure more families of cipher before you choose a design by its features."
        return Answer("No design feature clearly goes with cost here", [more], figures)
    return Answer(
        "Advice for a designer" + ("" if firm else ": hints, since every rule could be chance"),
        [
            *(_sentence("Prefer", point) for point in cheap),
            *(_sentence("Be wary of", point) for point in dear),
            "These are costs of particular code, and a cheap design is not thereby a secure one.",
        ],
        figures,
    )


def _points(rules: Sequence[Rule]) -> list[list[Rule]]:
    by_features: dict[tuple[str, ...], list[Rule]] = {}
    for rule in rules:
        by_features.setdefault(rule.features, []).append(rule)
    return list(by_features.values())[:MOST_POINTS]


def _sentence(verb: str, rules: Sequence[Rule]) -> str:
    effects = "; ".join(
        f"{rule.cost}: {rule.cost_class} in {len(rule.ciphers)} of "
        f"{len(rule.ciphers) + len(rule.exceptions)}"
        for rule in rules
    )
    first = rules[0]
    doubt = "This could be chance." if first.could_be_chance else "This is unlikely to be chance."
    return f"{verb} {phrase(first.features)}, as in {', '.join(first.ciphers)} ({effects}). {doubt}"
