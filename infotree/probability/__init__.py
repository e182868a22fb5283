"""What entropy leads to: activations, Bayes' rule, densities, maximum entropy and networks."""

from infotree.probability.activations import (
    log_sigmoid,
    logit,
    sigmoid,
    softmax,
    softplus,
    softplus_inverse,
)
from infotree.probability.bayes import posterior
from infotree.probability.bayesian_network import BayesianNetwork, chow_liu
from infotree.probability.densities import change_of_variables, differential_entropy
from infotree.probability.factor import Factor
from infotree.probability.markov_network import MarkovNetwork
from infotree.probability.maximum_entropy import max_entropy

__all__ = [
    "BayesianNetwork",
    "Factor",
    "MarkovNetwork",
    "change_of_variables",
    "chow_liu",
    "differential_entropy",
    "log_sigmoid",
    "logit",
    "max_entropy",
    "posterior",
    "sigmoid",
    "softmax",
    "softplus",
    "softplus_inverse",
]
