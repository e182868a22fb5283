"""The two-way trees of `TreeClassifier`, the rule sets and the ensembles.

By the minimum description length principle, a test must gain more bits than it takes to say which
test it is. Each learner sets how much of that penalty it charges.
"""

import math

from infotree.algorithms.criteria import Counts, Criterion, errors, exceeds, impurity, total
from infotree.algorithms.splits import Candidates, SplitParams, Stop, Verdict, best
from infotree.measures.formulas import EPSILON, choice_cost, gain_ratio

EXACT_VALUES = 60  # Beyond this many values, each one simply costs another bit.
ERROR_BITS = 1.0  # Of two models that tell as much, this prefers the one that is more often right.


def loss(counts: Counts) -> float:
    """Return what a leaf or a rule leaves unexplained: its rows' bits, and more for each error."""
    return impurity(Criterion.ENTROPY.value, counts) + ERROR_BITS * errors(counts)


def with_lighter_rows(params: SplitParams, row: float) -> SplitParams:
    """Return the parameters for a table in which a telling row weighs `row`, and not 1."""
    sizes = "min_cases", "min_errors", "cut_penalty", "group_penalty"
    return params._replace(**{name: row * getattr(params, name) for name in sizes})


def stop(params: SplitParams, counts: Counts) -> Stop:
    """Return why a node is a leaf."""
    if exceeds(2 * params.min_cases, total(counts)):
        return Stop.TOO_FEW
    if errors(counts) < params.min_errors:
        return Stop.TOO_LITTLE
    if params.min_bits and impurity(Criterion.ENTROPY.value, counts) < params.min_bits:
        return Stop.TOO_LITTLE
    return Stop.GO_ON


def cut_penalty(params: SplitParams, n_cuts: int, weight: float) -> float:
    return params.cut_penalty * choice_cost(float(n_cuts), weight)


def group_penalty(params: SplitParams, n_values: int, weight: float) -> float:
    """Return the penalty for one of the 2^(n − 1) − 1 ways to put n values into two groups."""
    exact = min(n_values, EXACT_VALUES)
    cost = choice_cost(float((1 << (exact - 1)) - 1), weight) + (n_values - exact) / weight
    return params.group_penalty * cost


def choose(params: SplitParams, candidates: Candidates) -> int:
    """Return the position of the test with the most gain left, for its split information."""
    power = params.ratio_power
    for test in candidates:
        if test.admissible:
            split = test.split_information
            # The usual powers are spelled out because the general one is slow.
            divisor = 1.0 if power == 0 else math.sqrt(split) if power == 0.5 else split**power
            test.score = gain_ratio(test.gain - test.penalty, divisor)
            test.verdict = Verdict.ELIGIBLE if exceeds(test.score, 0.0) else Verdict.NO_GAIN
    return best(candidates, EPSILON)
