"""Exact, fast ID3 and C4.5 decision trees that draw themselves and show their working.

Names load on first use, so that importing the package costs almost nothing.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "data.reading": ["read_table"],
    "estimators.classic": ["C45Classifier", "ID3Classifier"],
    "estimators.ensembles": ["BoostedClassifier", "ForestClassifier"],
    "estimators.recommended": ["TreeClassifier"],
    "estimators.keeping": ["load"],
    "estimators.rules": ["RuleClassifier"],
    "estimators.evaluation": ["evaluate"],
    "estimators.maxent": ["MaxEntClassifier"],
    "learn.ranking": ["rank_features"],
    "measures.divergence": ["cross_entropy", "kl_divergence"],
    "measures.observations": [
        "conditional_entropy",
        "gain_ratio",
        "information_gain",
        "joint_entropy",
        "mutual_information",
        "split_information",
    ],
    "measures.shannon": ["entropy", "self_information"],
    "teach.builder": ["TreeBuilder"],
    "teach.exercises.exercise": ["exercise"],
    "teach.exercises.sheet": ["exercise_sheet"],
    "teach.reduced_error": ["reduced_error_pruning"],
    "teach.solution": ["steps"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
_SUBMODULES = {"datasets": "data.datasets", "plots": "plots", "probability": "probability"}


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        value = import_module(f"infotree.{_SUBMODULES[name]}")
    elif name in _HOMES:
        value = getattr(import_module(f"infotree.{_HOMES[name]}"), name)
    else:
        raise AttributeError(f"module 'infotree' has no attribute {name!r}")
    globals()[name] = value
    return value
