"""Entropy and gain from pandas and scipy alone."""

import numpy as np
from scipy.stats import entropy


def bits(labels):
    return entropy(labels.value_counts(), base=2)


def gain(y, x, weighted=True):
    known = y[x.notna()]
    groups = [group for _, group in known.groupby(x, observed=True)]
    sizes = [len(group) if weighted else 1 for group in groups]
    return len(known) / len(y) * (bits(known) - np.average(list(map(bits, groups)), weights=sizes))
