"""Null datasets for the weak slice search: the extra columns are independent of the errors."""

from dataclasses import replace

import numpy as np

from evalgui.analysis.evaluation import Evaluation
from evalgui.analysis.partitions.weak_slices import find_weak_slices
from evalgui.data.dataset import Model
from evalgui.data.settings import IntervalMode, IntervalSettings, Settings
from tests import datasets
from tests.diagnose.source_columns import with_columns

NO_INTERVAL_SETTINGS = Settings(intervals=IntervalSettings(IntervalMode.NONE))


def run_weak_slice_search(dataset):
    return find_weak_slices(Evaluation(dataset, NO_INTERVAL_SETTINGS), 0)


def with_noise_columns(dataset, rng, columns_per_type=3):
    """Return a copy of `dataset` with random numeric, binary and categorical columns.

    If `dataset` has groups, the columns with an even index are constant within each group.
    """
    columns = {}
    for index in range(columns_per_type):
        row_count = dataset.row_count
        values_by_type = {
            "number": rng.lognormal(size=row_count),
            "flag": (rng.random(row_count) < 0.05).astype(int),
            "site": np.minimum(rng.geometric(0.2, row_count), 25),
        }
        for column_type, values in values_by_type.items():
            is_group_level = dataset.groups is not None and index % 2 == 0
            columns[f"{column_type}{index}"] = values[dataset.groups] if is_group_level else values
    return with_columns(dataset, **columns)


def _create_regression_with_errors(rng, errors, **dataset_fields):
    dataset = datasets.create_regression(len(errors), seed=rng, **dataset_fields)
    return replace(dataset, models=(Model("m", predicted=dataset.truth + errors),))


def _sample_unbalanced_groups(rng, row_count, max_group_count):
    return np.unique(
        (max_group_count * rng.random(row_count) ** 2).astype(int), return_inverse=True
    )[1]


def _create_binary_with_failing_groups(rng, row_count, failing_fraction=0.05):
    groups = _sample_unbalanced_groups(rng, row_count, row_count // 10)
    dataset = datasets.create_binary(row_count, seed=rng, groups=groups)
    is_misclassified = (rng.random(row_count) < failing_fraction)[groups] | (
        rng.random(row_count) < 0.03
    )
    return replace(dataset, models=(Model("m", predicted=dataset.truth ^ is_misclassified),))


def _create_regression_with_grouped_errors(rng, row_count):
    groups = _sample_unbalanced_groups(rng, row_count, row_count // 20)
    return _create_regression_with_errors(
        rng, rng.lognormal(size=row_count)[groups] * rng.normal(size=row_count), groups=groups
    )


FACTORY_BY_SCENARIO = {
    "binary": lambda rng, n: datasets.create_binary(n, seed=rng),
    "rare positives": lambda rng, n: datasets.create_binary(n, seed=rng, prevalence=0.02),
    "tied scores": lambda rng, n: datasets.create_binary(n, seed=rng, prevalence=0.05, decimals=1),
    "multi-class": lambda rng, n: datasets.create_multiclass(n, seed=rng),
    "normal errors": lambda rng, n: datasets.create_regression(n, seed=rng),
    "Cauchy errors": lambda rng, n: _create_regression_with_errors(rng, rng.standard_cauchy(n)),
    "mostly exact": lambda rng, n: _create_regression_with_errors(rng, rng.poisson(0.1, n)),
    "weights": lambda rng, n: datasets.create_binary(n, seed=rng, weights=rng.lognormal(0, 1.5, n)),
    "weighted errors": lambda rng, n: _create_regression_with_errors(
        rng, rng.standard_t(2, n), weights=rng.lognormal(0, 1.5, n)
    ),
    "a few bad groups": _create_binary_with_failing_groups,
    "mostly bad groups": lambda rng, n: _create_binary_with_failing_groups(rng, n, 0.9),
    "grouped errors": _create_regression_with_grouped_errors,
}
"""Each factory takes a random generator and a row count."""


def count_false_positives(scenario, run_count, row_count=1500, columns_per_type=3, seed=0):
    """Return in how many of `run_count` null datasets the search reports a weak slice."""
    rng = np.random.default_rng(seed)
    return sum(
        bool(
            run_weak_slice_search(
                with_noise_columns(
                    FACTORY_BY_SCENARIO[scenario](rng, row_count), rng, columns_per_type
                )
            ).weak_slices
        )
        for _ in range(run_count)
    )
