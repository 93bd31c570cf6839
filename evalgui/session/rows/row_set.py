"""Formats, searches, sorts and serializes a subset of rows. For use in worker threads."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evalgui.analysis.row_selection import sort_indexes_stably
from evalgui.data.arrays import Array, Integers, Mask
from evalgui.data.progress import report_progress
from evalgui.export.tables import FORMULA_START_PATTERN, NUMBER_LITERAL_PATTERN, format_delimited
from evalgui.session.rows.fields import RowField
from evalgui.text.bidi import strip_bidi_controls
from evalgui.text.localizer import Localizer
from evalgui.text.number_parsing import to_ascii_number

_BATCH_CELLS = 1 << 20
_MAX_CELL_CHARACTERS = 300
_NUMBER_CHARACTERS = frozenset("0123456789.-+e")


@dataclass(frozen=True)
class FormattedCells:
    """The display texts of consecutive cells of one column."""

    cells: list[str]
    is_numeric: bool


def _is_numeric(values: pa.Array) -> bool:
    return bool(pa.types.is_integer(values.type) or pa.types.is_floating(values.type))


def _cast_to_text(values: pa.Array) -> pa.Array:
    """Cast `values` to strings, with NaN as null.

    Integral floats keep all digits, as ids require; Arrow's cast would write 1.2e+10.
    """
    text = values.cast(pa.large_string())
    if not pa.types.is_floating(values.type):
        return text
    is_integral = pc.and_(pc.equal(pc.trunc(values), values), pc.less(pc.abs(values), 1e16))
    integer_text = values.cast(pa.int64(), safe=False).cast(pa.large_string())
    return pc.if_else(pc.is_nan(values), None, pc.if_else(is_integral, integer_text, text))


@dataclass(frozen=True, eq=False)
class RowSet:
    """An ordered subset of the dataset's rows, with the fields to display."""

    fields: Sequence[RowField]
    row_indexes: Integers
    localizer: Localizer

    def format_cells(self, column_index: int, start: int, stop: int) -> FormattedCells:
        localizer, field = self.localizer, self.fields[column_index]
        values = field.read_values(self.row_indexes[start:stop])
        if field.is_rounded:
            return FormattedCells(
                [localizer.format_number(value) for value in values.to_pylist()], True
            )
        is_numeric = _is_numeric(values)
        format_cell = localizer.format_digits if is_numeric else localizer.format_label
        cells = pc.utf8_slice_codeunits(_cast_to_text(values), 0, _MAX_CELL_CHARACTERS).to_pylist()
        return FormattedCells([format_cell(cell) if cell else "" for cell in cells], is_numeric)

    def find_matching_rows(self, search_text: str) -> Integers:
        """Return the row indexes in which any field contains `search_text`, in their order.

        The search ignores case and accepts non-ASCII digits. Rounded fields are not searched.
        """
        search_text = strip_bidi_controls(search_text).strip()
        if not search_text or not len(self.row_indexes):
            return self.row_indexes
        sorted_rows = np.sort(self.row_indexes)
        match_mask = np.zeros(sorted_rows[-1] + 1, dtype=bool)
        for start in range(0, len(sorted_rows), _BATCH_CELLS // 4):
            batch_rows = sorted_rows[start : start + _BATCH_CELLS // 4]
            for field in self.fields:
                report_progress(start / len(sorted_rows))
                match_mask[batch_rows[_match_field(field, batch_rows, search_text)]] = True
        return self.row_indexes[match_mask[self.row_indexes]]

    def sort_rows(self, column_index: int, descending: bool) -> Integers:
        """Return the row indexes, stably sorted by `column_index`, with empty cells last."""
        values = self.fields[column_index].read_values(self.row_indexes)
        report_progress()
        is_empty = pc.is_null(values, nan_is_null=True)
        if not _is_numeric(values):
            is_empty = pc.or_kleene(is_empty, pc.equal(values, ""))
        keys = _compute_sort_keys(values.filter(pc.invert(is_empty)))
        if descending:
            keys = -keys if keys.dtype.kind == "f" else ~keys
        empty_mask = is_empty.to_numpy(zero_copy_only=False)
        return np.append(
            self.row_indexes[~empty_mask][sort_indexes_stably(keys)], self.row_indexes[empty_mask]
        )

    def select_subset(self, positions: Integers, column_indexes: Sequence[int]) -> "RowSet":
        """Return the rows at `positions` within this set, with the fields at `column_indexes`."""
        return RowSet(
            [self.fields[index] for index in column_indexes],
            self.row_indexes[positions],
            self.localizer,
        )

    def to_tsv(self, *, include_headers: bool) -> str:
        """Return tab-separated text, which a spreadsheet pastes into cells."""
        columns = [
            _cast_to_text(field.read_values(self.row_indexes)).to_pylist() for field in self.fields
        ]
        header_rows = [self._get_headers()] if include_headers else []
        return format_delimited([*header_rows, *zip(*columns, strict=True)], "\t").removesuffix(
            "\r\n"
        )

    def iter_csv_chunks(self) -> Iterator[bytes]:
        """Yield the CSV file in chunks, with the byte-order mark that Excel needs for Arabic."""
        # The header ends with LF to match the rows that Arrow writes.
        yield (format_delimited([self._get_headers()]).removesuffix("\r\n") + "\n").encode(
            "utf-8-sig"
        )
        batch_size = max(_BATCH_CELLS // len(self.fields), 1)
        options = pyarrow.csv.WriteOptions(include_header=False)
        for start in range(0, len(self.row_indexes), batch_size):
            report_progress(start / len(self.row_indexes))
            batch_rows, buffer = self.row_indexes[start : start + batch_size], io.BytesIO()
            columns = {
                str(index): _escape_for_csv(field.read_values(batch_rows))
                for index, field in enumerate(self.fields)
            }
            pyarrow.csv.write_csv(pa.table(columns), buffer, options)
            yield buffer.getvalue()

    def _get_headers(self) -> list[str]:
        return [strip_bidi_controls(field.header) for field in self.fields]


def _match_field(field: RowField, rows: Integers, search_text: str) -> Mask:
    """Return a mask of the `rows` in which `field` contains `search_text`."""
    variants = {search_text, to_ascii_number(search_text)}
    if _is_numeric(field.read_values(rows[:1])):
        variants = {variant for variant in variants if set(variant) <= _NUMBER_CHARACTERS}
    match_mask = np.zeros(len(rows), dtype=bool)
    # A rounded field would match on digits that are not displayed.
    if variants and not field.is_rounded:
        text = _cast_to_text(field.read_values(rows))
        for variant in variants:
            matches = pc.match_substring(
                text, variant, ignore_case=variant.lower() != variant.upper()
            )
            match_mask |= pc.fill_null(matches, False).to_numpy(zero_copy_only=False)
    return match_mask


def _compute_sort_keys(values: pa.Array) -> Array:
    if _is_numeric(values):
        return np.asarray(values.to_numpy())
    encoded = pc.utf8_lower(_cast_to_text(values)).dictionary_encode()
    report_progress()
    ranks = pc.rank(encoded.dictionary).to_numpy()
    return np.asarray(ranks.astype(np.min_scalar_type(len(ranks)))[encoded.indices.to_numpy()])


def _escape_for_csv(values: pa.Array) -> pa.Array:
    """Prefix an apostrophe to each of `values` that a spreadsheet would run as a formula."""
    if pa.types.is_integer(values.type):
        return values
    text = _cast_to_text(values)
    if _is_numeric(values):
        return text
    is_formula = pc.match_substring_regex(text, FORMULA_START_PATTERN)
    if not pc.any(is_formula).as_py():
        return text
    is_formula = pc.and_not(is_formula, pc.match_substring_regex(text, NUMBER_LITERAL_PATTERN))
    return pc.if_else(is_formula, pc.utf8_replace_slice(text, 0, 0, "'"), text)
