"""Simulated predictions, as ordinary datasets that the engine and the views accept."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from evalgui.data.arrays import Floats
from evalgui.data.dataset import Dataset, Factor, Model
from evalgui.data.tasks import BINARY_TASK, REGRESSION_TASK
from evalgui.text.localizer import Localizer

# Small enough to calculate by hand; sorted by descending score.
EXAMPLE_TRUTH = (1, 1, 0, 1, 0, 1, 0, 0, 0, 0)
EXAMPLE_SCORES = (0.95, 0.85, 0.75, 0.65, 0.55, 0.45, 0.35, 0.25, 0.15, 0.05)
FOLD_COUNT = 5


def create_rng(*seeds: int) -> np.random.RandomState:
    """Return a legacy `RandomState`, whose stream is the same in every NumPy version."""
    return np.random.RandomState(seeds)


def _create_binary_dataset(
    localizer: Localizer,
    truth: ArrayLike,
    *models: Model,
    counts: Floats | None = None,
    folds: Factor | None = None,
) -> Dataset:
    classes = localizer.translate("classroom.negative"), localizer.translate("classroom.positive")
    codes = np.asarray(truth, dtype=np.int8)
    return Dataset(BINARY_TASK, codes, models, classes, counts=counts, folds=folds)


def _create_score_model(name: str, scores: ArrayLike) -> Model:
    return Model(name, scores=np.asarray(scores, dtype=np.float64), has_probabilities=True)


def create_score_dataset(localizer: Localizer, truth: ArrayLike, scores: ArrayLike) -> Dataset:
    return _create_binary_dataset(
        localizer, truth, _create_score_model(localizer.translate("classroom.model"), scores)
    )


def create_label_dataset(
    localizer: Localizer, truth: ArrayLike, predicted: ArrayLike, counts: Floats | None = None
) -> Dataset:
    model = Model(
        localizer.translate("classroom.model"), predicted=np.asarray(predicted, dtype=np.int8)
    )
    return _create_binary_dataset(localizer, truth, model, counts=counts)


def create_count_dataset(localizer: Localizer, tp: int, fn: int, fp: int, tn: int) -> Dataset:
    return create_label_dataset(
        localizer, (1, 1, 0, 0), (1, 0, 1, 0), np.array([tp, fn, fp, tn], dtype=np.float64)
    )


def create_regression_dataset(
    truth: ArrayLike, predictions: Sequence[tuple[str, ArrayLike]]
) -> Dataset:
    models = (Model(name, np.asarray(values, dtype=np.float64)) for name, values in predictions)
    return Dataset(REGRESSION_TASK, np.asarray(truth, dtype=np.float64), tuple(models))


def _compute_class_sizes(sample_size: int, prevalence: float) -> tuple[int, int]:
    """Return the positive and negative counts, each at least 1."""
    positive_count = min(max(round(sample_size * prevalence), 1), sample_size - 1)
    return positive_count, sample_size - positive_count


def _compute_binormal_scores(noise: Floats, truth: ArrayLike, separation: float) -> Floats:
    """Return the logistic of `noise`, with the class means `separation` standard deviations apart.

    The scores do not depend on the prevalence, so changing it does not change the model.
    """
    return np.asarray(1 / (1 + np.exp(-noise - separation * (np.asarray(truth) - 0.5))))


@lru_cache(maxsize=16)
def _compute_normal_quantiles(sample_size: int) -> Floats:
    """Return evenly spaced standard normal quantiles: a sample without sampling noise."""
    quantile = NormalDist().inv_cdf
    return np.array([quantile((index + 0.5) / sample_size) for index in range(sample_size)])


@lru_cache(maxsize=64)
def simulate_binary_dataset(
    localizer: Localizer,
    separation: float,
    prevalence: float,
    sample_size: int,
    seeds: tuple[int, ...] = (),
) -> Dataset:
    """Return a binormal sample drawn with `seeds`, or exact quantiles if `seeds` is empty."""
    class_sizes = _compute_class_sizes(sample_size, prevalence)
    # One random stream per class, so that changing a class size preserves the existing cases.
    noise = [
        create_rng(*seeds, stream_index).standard_normal(count)
        if seeds
        else _compute_normal_quantiles(count)
        for stream_index, count in enumerate(class_sizes)
    ]
    truth = np.repeat([1, 0], class_sizes)
    return create_score_dataset(
        localizer, truth, _compute_binormal_scores(np.concatenate(noise), truth, separation)
    )


@lru_cache(maxsize=8)
def simulate_model_pair(localizer: Localizer, sample_size: int, seeds: tuple[int, ...]) -> Dataset:
    """Return two models on the same folds. The second's expected accuracy is 0.02 higher."""
    rng = create_rng(*seeds)
    truth = np.arange(sample_size) % 2
    shared_noise = rng.standard_normal(sample_size)
    models = [
        _create_score_model(
            localizer.translate(name_key),
            _compute_binormal_scores(
                0.8 * shared_noise + 0.6 * rng.standard_normal(sample_size), truth, separation
            ),
        )
        for name_key, separation in (("classroom.model_a", 1.683), ("classroom.model_b", 1.831))
    ]
    labels = tuple(str(fold + 1) for fold in range(FOLD_COUNT))
    return _create_binary_dataset(
        localizer, truth, *models, folds=Factor("fold", np.arange(sample_size) % FOLD_COUNT, labels)
    )
