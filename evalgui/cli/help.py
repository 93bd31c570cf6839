"""Formats the output of `--help`."""

import shutil
import textwrap
from collections.abc import Iterator

from evalgui.cli.arguments import GENERAL_OPTIONS, REPORT_OPTIONS, SHORT_FLAGS, WINDOW_OPTIONS
from evalgui.data.settings import IntervalSettings, Settings
from evalgui.options.definitions import (
    IMPORT_OPTIONS,
    INTERVAL_OPTIONS,
    METRIC_OPTIONS,
    THRESHOLD_OPTION,
)
from evalgui.options.option import Option, OptionKind, format_exact_number
from evalgui.text.bidi import strip_bidi_controls
from evalgui.text.localizer import Localizer

_DESCRIPTION_INDENT = 30
_DEFAULT_VALUES = vars(Settings()) | vars(IntervalSettings()) | vars(Localizer())
_EXAMPLES = (
    "evalgui predictions.csv",
    "evalgui report predictions.csv --truth y --score p --positive fraud",
    "evalgui report predictions.csv --threshold 'recall>=0.9' -o report.pdf",
    "evalgui report truth.csv forest.csv boosted.csv --id id --format json",
)


def format_help(localizer: Localizer, *, is_report: bool) -> str:
    width = min(max(shutil.get_terminal_size().columns, 70), 100) - 1
    groups = {
        "options.group_reading": IMPORT_OPTIONS,
        "options.group_figures": (THRESHOLD_OPTION, *METRIC_OPTIONS),
        "options.group_intervals": INTERVAL_OPTIONS,
        "options.group_report": REPORT_OPTIONS,
        "options.group_window": () if is_report else WINDOW_OPTIONS,
        "options.group_general": GENERAL_OPTIONS,
    }
    lines = [
        f"evalgui [FILE ...] [options]        {localizer.translate('options.usage_window')}",
        f"evalgui report FILE ... [options]   {localizer.translate('options.usage_report')}",
        "",
        textwrap.fill(localizer.translate("options.about"), width),
    ]
    for title_key, options in groups.items():
        if options:
            lines += ["", f"{localizer.translate(title_key)}:"]
            lines += [
                line for option in options for line in _iter_option_lines(localizer, option, width)
            ]
    lines += [
        "",
        f"{localizer.translate('options.examples')}:",
        *(f"  {example}" for example in _EXAMPLES),
    ]
    return "\n".join([*lines, "", textwrap.fill(localizer.translate("options.exit_status"), width)])


def _iter_option_lines(localizer: Localizer, option: Option, width: int) -> Iterator[str]:
    flags = ", ".join(filter(None, (SHORT_FLAGS.get(option.name), option.flag)))
    prefix = f"  {flags} {option.metavar}".rstrip()
    if len(prefix) > _DESCRIPTION_INDENT - 2:
        yield prefix
        prefix = ""
    description = strip_bidi_controls(" ".join(_iter_description_sentences(localizer, option)))
    for line in textwrap.wrap(description, width - _DESCRIPTION_INDENT, break_on_hyphens=False):
        yield prefix.ljust(_DESCRIPTION_INDENT) + line
        prefix = ""


def _iter_description_sentences(localizer: Localizer, option: Option) -> Iterator[str]:
    yield localizer.translate(f"{option.catalog_area}.{option.name}").rstrip(".") + "."
    if option.kind in (OptionKind.NUMBER, OptionKind.INTEGER):
        yield localizer.translate(
            "options.range",
            low=format_exact_number(option.value_range[0]),
            high=format_exact_number(option.value_range[1]),
        )
        if _DEFAULT_VALUES.get(option.target_field) is not None:
            yield localizer.translate(
                "options.default", value=format_exact_number(_DEFAULT_VALUES[option.target_field])
            )
    elif option.choices and "|" not in option.metavar:
        yield localizer.translate("options.one_of", ids=option.choices)
    elif option.name == "section":
        from evalgui.report.sections import list_section_ids

        yield localizer.translate("options.one_of", ids=list_section_ids())
