"""The measures and the probability toolkit."""

from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from sklearn.metrics import mutual_info_score

import infotree
from cases import Case
from cases.tables import table
from infotree import probability
from infotree.probability import BayesianNetwork, Factor, MarkovNetwork


def distribution(size, seed=0):
    return np.random.default_rng(seed).dirichlet(np.ones(size))


def on_distributions(ours, theirs, count, size):
    given = [distribution(size, seed) for seed in range(count)]
    return partial(ours, *given), partial(theirs, *given)


def columns(interface, rows):
    X, y = table(interface, rows)
    return y, X[:, 7].astype(int) if interface == "array" else X["city"]


def of_labels(interface, rows):
    y, _ = columns(interface, rows)
    return lambda: infotree.entropy(labels=y), lambda: stats.entropy(pd.Series(y).value_counts())


def of_columns(measure, interface, rows):
    """The peer always gets whole numbers, on which it is quickest."""
    theirs = partial(mutual_info_score, *columns("array", rows))
    return partial(measure, *columns(interface, rows)), theirs


def posterior(observations):
    prior, likelihood = distribution(10), np.random.default_rng(0).random((observations, 10))
    return (
        lambda: probability.posterior(prior, likelihood),
        lambda: special.softmax(np.log(prior) + np.log(likelihood).sum(axis=0)),
    )


def change_of_variables(points):
    y, normal = np.linspace(0.1, 5, points), stats.norm()
    density = probability.change_of_variables(normal, np.log, lambda y: 1 / y)
    return lambda: density(y), lambda: normal.pdf(np.log(y)) / y


def divergence(pairs):
    p, others = stats.gamma(3), [stats.norm(k, 3) for k in range(pairs)]
    return (
        lambda: [infotree.kl_divergence(p, q) for q in others],
        lambda: [p.expect(lambda x, q=q: p.logpdf(x) - q.logpdf(x)) for q in others],
    )


def differential_entropy(count):
    p = stats.gamma(3)
    return (
        lambda: [probability.differential_entropy(p.pdf, support=(0, 50)) for _ in range(count)],
        lambda: [p.expect(p.logpdf, lb=0, ub=50) for _ in range(count)],
    )


def max_entropy(outcomes):
    support, constraints = np.linspace(-5, 5, outcomes), [(lambda x: x, 0.5), (lambda x: x * x, 2)]

    def theirs():
        terms = np.array([[f(x) - mean for x in support] for f, mean in constraints])
        return optimize.minimize(lambda w: special.logsumexp(w @ terms), np.zeros(2))

    return lambda: probability.max_entropy(support, constraints), theirs


def discrete(rows):
    return pd.DataFrame(np.random.default_rng(0).integers(4, size=(rows, 8))).add_prefix("v")


def fit_network(rows):
    data = discrete(rows)
    edges = list(zip(data.columns[:-1], data.columns[1:], strict=True))
    return (
        lambda: BayesianNetwork(edges).fit(data),
        lambda: [data.groupby(list(edge)).size() for edge in edges],
    )


def chow_liu(rows):
    data = discrete(rows)
    return (
        lambda: probability.chow_liu(data),
        lambda: [mutual_info_score(data[a], data[b]) for a, b in combinations(data, 2)],
    )


def query_chain(length):
    link = np.array([[3.0, 1], [1, 3]])
    chain = MarkovNetwork(Factor([j, j + 1], link) for j in range(length))

    def forward():
        message = np.zeros(2)
        for _ in range(length):
            message = special.logsumexp(message + np.log(link), axis=1)

    return lambda: chain.conditional(length, given={0: 1}), forward


def multiply_factors(states):
    values = np.random.default_rng(0).random((states, 30))
    one, other = Factor(["a", "b"], values), Factor(["b", "c"], values[:30].T)
    return (
        lambda: (one * other).sum_out("b"),
        lambda: (values[:, :, None] * values[:30].T).sum(axis=1),
    )


def cases():
    for ours, peer, theirs, count in [
        (infotree.entropy, "`scipy.stats.entropy`", stats.entropy, 1),
        (infotree.kl_divergence, "`scipy.stats.entropy`", stats.entropy, 2),
        (infotree.cross_entropy, "`scipy.stats.entropy`", stats.entropy, 2),
        (infotree.self_information, "`-numpy.log2`", lambda p: -np.log2(p), 1),
        (probability.sigmoid, "scipy's `expit`", special.expit, 1),
        (probability.logit, "scipy's `logit`", special.logit, 1),
        (probability.log_sigmoid, "scipy's `log_expit`", special.log_expit, 1),
        (probability.softplus, "`numpy.logaddexp`", partial(np.logaddexp, 0), 1),
        (probability.softplus_inverse, "numpy's `log(expm1)`", lambda x: np.log(np.expm1(x)), 1),
        (probability.softmax, "scipy's `softmax`", special.softmax, 1),
    ]:
        jobs = partial(on_distributions, ours, theirs, count)
        yield Case(f"{ours.__name__} of numbers", peer, jobs, 10, 100_000, "numbers")
    for interface in ("DataFrame", "polars", "array"):
        jobs = partial(of_labels, interface)
        yield Case(f"entropy of labels, {interface}", "`value_counts` and scipy", jobs, 100, 30_000)
        jobs = partial(of_columns, infotree.information_gain, interface)
        yield Case(f"information_gain, {interface}", "`mutual_info_score`", jobs, 100, 30_000)
    for name in ("joint_entropy", "conditional_entropy", "mutual_information", "gain_ratio"):
        jobs = partial(of_columns, getattr(infotree, name), "DataFrame")
        yield Case(f"{name}, DataFrame", "`mutual_info_score`", jobs, 100, 30_000)
    yield Case("posterior", "the formula in numpy", posterior, 2, 10_000, "observations")
    yield Case(
        "change_of_variables", "the formula in scipy", change_of_variables, 10, 10_000, "points"
    )
    yield Case("kl_divergence of densities", "scipy's `expect`", divergence, 1, 1, "pairs")
    yield Case("differential_entropy", "scipy's `expect`", differential_entropy, 1, 1, "densities")
    yield Case("max_entropy", "scipy's `minimize`", max_entropy, 10, 10_000, "outcomes")
    yield Case("BayesianNetwork fit", "pandas' `groupby`", fit_network, 100, 30_000)
    yield Case("chow_liu", "`mutual_info_score` of each pair", chow_liu, 100, 10_000)
    yield Case("MarkovNetwork query", "a forward pass in scipy", query_chain, 5, 200, "variables")
    yield Case(
        "Factor product and sum", "numpy's broadcasting", multiply_factors, 30, 300, "states"
    )
