"""Bootstrap resampling. A resampling unit is a row, a group, or a random block of either."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TypeVar

import numpy as np

from evalgui.data.arrays import Array, Floats, Integers
from evalgui.data.cache import ResultCache
from evalgui.data.progress import report_progress
from evalgui.data.settings import IntervalSettings
from evalgui.metrics.outcomes import Outcomes

T = TypeVar("T")
MAX_UNITS = 1024
"""More rows or groups than this are summed into this many random blocks."""
_MAX_BLOCKS_PER_ROW = 6
_BATCH_REPLICATES = 1000
_CHUNK_ROWS = 1 << 18
_DRAW_CACHE = ResultCache(capacity=8)
_SIMPLIFIED_KEY = "simplified"


@dataclass(frozen=True)
class ReplicateBatch:
    """Identifies a batch of `size` replicates. Processing one batch at a time bounds memory."""

    seed: int
    index: int
    size: int

    def create_generator(self, stream_name: str) -> np.random.Generator:
        """Return a generator that is seeded by this batch and `stream_name`.

        Separate streams make each result independent of the order of computation.
        """
        return np.random.default_rng([self.seed % 2**64, self.index, *stream_name.encode()])


def draw_in_batches(
    settings: IntervalSettings, draw_batch: Callable[[ReplicateBatch], Floats]
) -> Floats:
    """Call `draw_batch` for each batch of `settings.replicates` and concatenate the results."""
    batch_results = []
    for index, start in enumerate(range(0, settings.replicates, _BATCH_REPLICATES)):
        report_progress(start / settings.replicates if start else None)
        batch_results.append(
            draw_batch(
                ReplicateBatch(
                    settings.seed, index, min(_BATCH_REPLICATES, settings.replicates - start)
                )
            )
        )
    return np.concatenate(batch_results)


def get_cached_draws(outcomes: Outcomes, key: Hashable, compute: Callable[[], T]) -> T:
    """Return the result of `compute` for `outcomes` and `key`, using a small shared LRU cache.

    This is for draws that the next metric reuses, but that are too large for `outcomes.cache`.
    """
    return _DRAW_CACHE.get_or_compute((get_identity_token(outcomes), key), compute)


def get_identity_token(outcomes: Outcomes) -> Hashable:
    """Return a cache key for `outcomes` that holds no reference to its arrays."""
    return outcomes.cache.get_or_compute("identity token", object)


def is_iid(outcomes: Outcomes) -> bool:
    """Return whether `outcomes` has neither weights nor groups. It may have counts."""
    return outcomes.weights is None and outcomes.groups is None


def simplify_outcomes(outcomes: Outcomes) -> Outcomes:
    """Return equivalent outcomes in the form that the interval methods and tests expect.

    Rows of weight 0 are removed. Weights become None if constant, and groups if each is one case.
    Counts are expanded into rows if they total at most `MAX_UNITS`, extreme weights are rescaled,
    and group codes are made dense.
    """
    if is_iid(outcomes) and outcomes.counts is None:
        return outcomes
    simplified = outcomes.cache.get_or_compute(
        _SIMPLIFIED_KEY, lambda: _create_simplified_outcomes(outcomes)
    )
    return outcomes if simplified is None else simplified


def is_simplification_cached(outcomes: Outcomes) -> bool:
    return _SIMPLIFIED_KEY in outcomes.cache


def _create_simplified_outcomes(original: Outcomes) -> Outcomes | None:
    """Return None if nothing changes, so that `original` is not stored in its own cache."""
    outcomes, weights = original, original.total_weights
    if weights is not None and not weights.all():
        outcomes = outcomes.select_rows(weights > 0)
    if outcomes.counts is not None and outcomes.counts.sum() <= MAX_UNITS:
        row_indexes = np.repeat(np.arange(len(outcomes)), outcomes.counts.astype(np.intp))
        outcomes = replace(outcomes.select_rows(row_indexes), counts=None)
    if outcomes.weights is not None and (outcomes.weights == outcomes.weights[:1]).all():
        outcomes = replace(outcomes, weights=None)
    if outcomes.weights is not None and not 1e-20 < (max_weight := outcomes.weights.max()) < 1e20:
        # Variances use the fourth power of the weights, which could overflow or underflow.
        outcomes = replace(outcomes, weights=outcomes.weights / max_weight)
    if outcomes.groups is not None:
        is_present = np.bincount(outcomes.groups) > 0
        if np.count_nonzero(is_present) == len(outcomes) and outcomes.counts is None:
            outcomes = replace(outcomes, groups=None)
        elif not is_present.all():
            outcomes = replace(outcomes, groups=(is_present.cumsum() - 1)[outcomes.groups])
    return None if outcomes is original else outcomes


def count_independent_units(outcomes: Outcomes) -> int:
    """Return the number of groups, or of cases if ungrouped. `outcomes` must be simplified."""

    def count_units() -> int:
        if outcomes.groups is not None:
            return int(outcomes.groups.max()) + 1
        return len(outcomes) if outcomes.counts is None else int(outcomes.counts.sum())

    return outcomes.cache.get_or_compute("unit count", count_units)


def resample_cell_counts(cell_counts: Floats, batch: ReplicateBatch) -> Floats:
    """Return multinomial resamples of `cell_counts`, with shape (`batch.size`, cells).

    This is equivalent to a bootstrap of the rows, at a cost that does not grow with their number.
    """
    generator, total = batch.create_generator("cells"), round(cell_counts.sum())
    occupied_cells = np.flatnonzero(cell_counts)
    if total <= min(6 * len(occupied_cells), 2 * MAX_UNITS):
        case_cells = np.repeat(np.arange(len(cell_counts)), np.rint(cell_counts).astype(np.intp))
        sampled_indexes = generator.integers(total, size=(batch.size, total), dtype=np.uint16)
        return _count_occurrences(case_cells.take(sampled_indexes), len(cell_counts))
    draws = np.zeros((batch.size, len(cell_counts)))
    draws[:, occupied_cells] = generator.multinomial(
        total, cell_counts[occupied_cells] / cell_counts.sum(), batch.size
    )
    return draws


def _count_occurrences(sampled_indexes: Integers, index_count: int) -> Floats:
    """Count each index below `index_count` in each row of `sampled_indexes`."""
    occurrences = np.empty((len(sampled_indexes), index_count))
    # Chunks of 32 replicates fit in the CPU cache.
    for start in range(0, len(sampled_indexes), 32):
        chunk = sampled_indexes[start : start + 32]
        flat_indexes = (chunk + np.arange(len(chunk))[:, None] * index_count).ravel()
        occurrences[start : start + 32] = np.bincount(
            flat_indexes, minlength=len(chunk) * index_count
        ).reshape(-1, index_count)
    return occurrences


@lru_cache(maxsize=2)
def _draw_multiplicities(
    uniform_unit_count: int, poisson_count_bytes: bytes, batch: ReplicateBatch
) -> Floats:
    """`poisson_count_bytes` is a float64 array as bytes, because `lru_cache` must hash it."""
    generator = batch.create_generator("units")
    sampled_indexes = generator.integers(
        uniform_unit_count or 1, size=(batch.size, uniform_unit_count), dtype=np.uint16
    )
    multiplicities = (
        _count_occurrences(sampled_indexes, uniform_unit_count)
        if uniform_unit_count
        else np.empty((batch.size, 0))
    )
    if poisson_count_bytes:
        poisson_counts = np.frombuffer(poisson_count_bytes)
        multiplicities = np.hstack(
            [multiplicities, generator.poisson(poisson_counts, (batch.size, len(poisson_counts)))]
        )
    return multiplicities


@dataclass(frozen=True, eq=False)
class UnitSums:
    """Sums over the rows of each resampling unit. `per_unit` has shape (units, quantities)."""

    per_unit: Floats
    fixed: Floats
    """The part of each total that is the same in every resample."""

    @classmethod
    def concatenate_columns(cls, *all_sums: "UnitSums") -> "UnitSums":
        return cls(
            np.hstack([sums.per_unit for sums in all_sums]),
            np.hstack([sums.fixed for sums in all_sums]),
        )


UnitAssignment = tuple[Integers, Floats | None]
"""Each row's unit index, and the weight that it adds per draw of that unit (None means 1)."""


@dataclass(frozen=True, eq=False)
class ResamplingUnits:
    """The mapping of rows to resampling units.

    It depends only on the counts, weights, groups and seed, so all models get the same resamples.
    """

    assignments: tuple[UnitAssignment, ...]
    """More than one if the cases of a row are distributed over several blocks."""
    uniform_unit_count: int
    """The number of leading units, which are drawn with replacement and equal probability."""
    poisson_counts: Floats = field(default_factory=lambda: np.empty(0))
    """The counts of the remaining units. Each is one row with a Poisson multiplicity."""
    fixed_weights: Floats | None = None
    """The additional weight of each row that is the same in every resample."""

    def compute_sums(
        self, values: Array | None = None, cells: Integers | None = None, cell_count: int = 1
    ) -> UnitSums:
        """Return each unit's total weight, times `values` if given, in each of `cell_count` cells.

        `cells` is the cell index of each row.
        """
        per_unit = np.zeros((self.uniform_unit_count + len(self.poisson_counts)) * cell_count)
        fixed = np.zeros(cell_count)
        chunk_size = max(_CHUNK_ROWS, len(per_unit))
        for start in range(0, len(self.assignments[0][0]), chunk_size):
            chunk = slice(start, start + chunk_size)
            for unit_indexes, weights in self.assignments:
                flat_indexes = unit_indexes[chunk].astype(np.intp)
                if cells is not None:
                    flat_indexes = flat_indexes * cell_count + cells[chunk]
                per_unit += np.bincount(
                    flat_indexes, _multiply_chunk(weights, values, chunk), len(per_unit)
                )
            if self.fixed_weights is not None:
                fixed += np.bincount(
                    flat_indexes % cell_count,
                    _multiply_chunk(self.fixed_weights, values, chunk),
                    cell_count,
                )
        return UnitSums(per_unit.reshape(-1, cell_count), fixed)

    def compute_row_weights(self, multiplicities: Floats) -> Floats:
        """Return each row's weight for the unit `multiplicities`, which may have batch axes."""
        assigned_weights = (
            multiplicities[..., unit_indexes] * (1 if weights is None else weights)
            for unit_indexes, weights in self.assignments
        )
        return np.asarray(
            sum(assigned_weights) + (0 if self.fixed_weights is None else self.fixed_weights)
        )

    @property
    def observed_multiplicities(self) -> Floats:
        """The multiplicity of each unit in the original sample."""
        return np.concatenate([np.ones(self.uniform_unit_count), self.poisson_counts])

    def draw_multiplicities(self, batch: ReplicateBatch) -> Floats:
        """Return how often each unit occurs in each resample, shape (`batch.size`, units)."""
        return _draw_multiplicities(self.uniform_unit_count, self.poisson_counts.tobytes(), batch)

    def resample_sums(self, sums: UnitSums, batch: ReplicateBatch) -> Floats:
        """Return the totals of `sums` in each resample, shape (`batch.size`, quantities)."""
        return self.draw_multiplicities(batch) @ sums.per_unit + sums.fixed


def _multiply_chunk(weights: Floats | None, values: Array | None, chunk: slice) -> Array | None:
    """Return `weights[chunk] * values[chunk]`, omitting a None factor. None if both are None."""
    if weights is None:
        return None if values is None else values[chunk]
    return weights[chunk] if values is None else weights[chunk] * values[chunk]


def assign_blocks(item_count: int, max_blocks: int, seed: int) -> Integers:
    """Return a block index for each item: its own index, or a random one above `max_blocks` items.

    Round-robin assignment would hide the variance of a sorted file.
    """
    if item_count <= max_blocks:
        return np.arange(item_count)
    generator = ReplicateBatch(seed, 0, 0).create_generator("blocks")
    return generator.integers(
        max_blocks, size=item_count, dtype=np.uint16 if max_blocks < 2**16 else np.uint32
    )


def get_resampling_units(outcomes: Outcomes, seed: int) -> ResamplingUnits:
    return outcomes.cache.get_or_compute(
        ("resampling units", seed), lambda: _create_resampling_units(outcomes, seed)
    )


def _create_resampling_units(outcomes: Outcomes, seed: int) -> ResamplingUnits:
    if outcomes.groups is None and outcomes.counts is not None:
        return _create_units_from_counts(outcomes.counts, outcomes.weights, seed)
    unit_count = count_independent_units(outcomes)
    unit_indexes = assign_blocks(unit_count, MAX_UNITS, seed)
    unit_indexes = unit_indexes if outcomes.groups is None else unit_indexes[outcomes.groups]
    return ResamplingUnits(((unit_indexes, outcomes.total_weights),), min(unit_count, MAX_UNITS))


def _create_units_from_counts(counts: Floats, weights: Floats | None, seed: int) -> ResamplingUnits:
    """Return the units of ungrouped rows that have `counts`.

    Up to `MAX_UNITS` rows, each is a Poisson unit. Beyond that, only the rows with the largest
    counts are, and the others are distributed over random blocks.
    """
    row_count, row_weights = len(counts), 1 if weights is None else weights
    if row_count <= MAX_UNITS:
        return ResamplingUnits(((np.arange(row_count), weights),), 0, counts.astype(np.float64))
    largest_rows = np.argpartition(counts, -MAX_UNITS // 4)[-MAX_UNITS // 4 :]
    # For a small count, each case goes into a different block. A larger count is split into a
    # resampled and a fixed part, so that its variance between resamples equals the count.
    block_counts = np.minimum(counts, _MAX_BLOCKS_PER_ROW)
    resampled_counts = np.sqrt(counts / block_counts)
    fixed_counts = np.maximum(counts - block_counts * resampled_counts, 0)
    block_counts[largest_rows], resampled_counts[largest_rows], fixed_counts[largest_rows] = 1, 1, 0
    first_blocks, assignments = assign_blocks(row_count, MAX_UNITS, seed), []
    for offset in range(int(block_counts.max())):
        unit_indexes = (first_blocks + offset) % MAX_UNITS
        unit_indexes[largest_rows] = MAX_UNITS + np.arange(len(largest_rows))
        assignments.append((unit_indexes, resampled_counts * row_weights * (block_counts > offset)))
    poisson_counts = counts[largest_rows].astype(np.float64)
    return ResamplingUnits(
        tuple(assignments), MAX_UNITS, poisson_counts, fixed_counts * row_weights
    )


def draw_linearized_replicates(
    outcomes: Outcomes, value: float, influence: Floats, settings: IntervalSettings
) -> Floats:
    """Return bootstrap replicates of the first-order (influence function) expansion of `value`.

    `influence` is the change in `value` per unit of weight added to each row.
    """
    units = get_resampling_units(outcomes, settings.seed)
    sums = units.compute_sums(influence)
    return draw_in_batches(settings, lambda batch: value + units.resample_sums(sums, batch)[:, 0])
