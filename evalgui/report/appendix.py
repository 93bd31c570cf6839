"""The closing sections of a report: data, methods, glossary and provenance."""

from collections.abc import Iterable, Iterator

from evalgui.data.checksum import compute_checksum
from evalgui.data.version import __version__
from evalgui.export.command import build_command_args, join_shell_args
from evalgui.metrics.registry import METRICS
from evalgui.report.document import DocumentBlock, KeyValueList, Section
from evalgui.text.catalog import has_text
from evalgui.views.core.blocks import Note, Table
from evalgui.views.core.cells import format_metric_name
from evalgui.views.core.view import ViewContext
from evalgui.views.shared.summary import format_column_roles

_MAX_SEARCHED_ROWS = 60


def list_linked_terms(context: ViewContext, sections: Iterable[Section]) -> list[str]:
    """Return the glossary ids of the primary metric and of the table links in `sections`."""
    tables = [block for section in sections for block in section.blocks if isinstance(block, Table)]
    rows = [row for table in tables for row in table.rows[:_MAX_SEARCHED_ROWS]]
    actions = [cell.on_click for row in rows for cell in row.cells if cell.on_click]
    linked_terms = [action(context.state).glossary_term for action in actions]
    return list(dict.fromkeys(filter(None, [context.evaluation.primary_metric.id, *linked_terms])))


def build_data_section(context: ViewContext) -> Section:
    """Describe the column roles and import assumptions, and count the excluded rows by reason."""
    localizer, dataset = context.localizer, context.evaluation.dataset
    exclusion_lines = [
        localizer.translate(
            "report.left_out_for",
            n=len(excluded.line_numbers),
            file=excluded.file_name,
            reason=excluded.reason,
        )
        for excluded in dataset.excluded_rows
    ]
    text = "\n".join(
        [
            format_column_roles(context),
            *map(localizer.translate, dataset.assumptions),
            *exclusion_lines,
        ]
    ).strip()
    return Section(localizer.translate("report.data"), (Note(text),) if text else (), is_small=True)


def build_methods_section(
    context: ViewContext, used_terms: list[str], *, has_whiskers: bool
) -> Section:
    localizer, evaluation = context.localizer, context.evaluation
    dataset, interval_settings = evaluation.dataset, evaluation.settings.intervals
    sentences = [
        localizer.translate("report.baselines"),
        *([localizer.translate("report.whiskers")] if has_whiskers else []),
    ]
    if dataset.weights is not None:
        sentences.append(localizer.translate("report.weighted"))
    if dataset.folds is not None:
        sentences.append(localizer.translate("report.pooled", n=len(dataset.folds.labels)))
    if not evaluation.has_intervals:
        return Section(
            localizer.translate("report.methods"), (Note(" ".join(sentences)),), is_small=True
        )
    resampling_unit_key = "report.by_rows" if dataset.groups is None else "report.by_groups"
    sentences += [
        localizer.translate("report.intervals", level=interval_settings.level),
        localizer.translate(resampling_unit_key),
        localizer.translate(
            "report.resampling", n=interval_settings.replicates, seed=interval_settings.seed
        ),
    ]
    items = tuple(_iter_interval_methods(context, used_terms))
    blocks: tuple[DocumentBlock, ...] = (
        Note(" ".join(sentences)),
        *([KeyValueList(items)] if items else []),
    )
    return Section(localizer.translate("report.methods"), blocks, is_small=True)


def _iter_interval_methods(
    context: ViewContext, used_terms: list[str]
) -> Iterator[tuple[str, str]]:
    """Yield the name of each interval method with its metrics, then the other methods used."""
    localizer, evaluation = context.localizer, context.evaluation
    names_by_method: dict[str, list[str]] = {}
    for metric in evaluation.metrics:
        if metric.id in used_terms and (
            interval := evaluation.estimate_metric(context.model_index, metric).interval
        ):
            names_by_method.setdefault(interval.method, []).append(
                format_metric_name(localizer, metric)
            )
    for method, metric_names in names_by_method.items():
        yield localizer.translate(f"methods.{method}"), localizer.format_list(metric_names)
    other_methods = [
        term
        for term in used_terms
        if term not in names_by_method and term not in METRICS and has_text(f"methods.{term}")
    ]
    if other_methods:
        yield (
            localizer.translate("report.other_methods"),
            localizer.format_list(
                [localizer.translate(f"methods.{term}") for term in other_methods]
            ),
        )


def build_glossary_section(context: ViewContext, used_terms: list[str]) -> Section:
    from evalgui.text.glossary import isolate_latin_runs, load_glossary

    localizer = context.localizer
    general_terms = ["confidence_interval"] if context.evaluation.has_intervals else []
    items = []
    for term in general_terms + [term for term in used_terms if not has_text(f"methods.{term}")]:
        if entry := load_glossary().get(term):
            article, english_name = entry.articles[localizer.language], entry.articles["en"].name
            name = (
                article.name
                if article.name == english_name
                else f"{article.name}\n{localizer.format_label(english_name)}"
            )
            items.append(
                (
                    name,
                    isolate_latin_runs(
                        article.definition, localizer.language, localizer.arabic_digits
                    ),
                )
            )
    return Section(
        localizer.translate("report.terms"), (KeyValueList(tuple(items)),), is_small=True
    )


def build_provenance_section(context: ViewContext, *, include_checksums: bool) -> Section:
    localizer, dataset = context.localizer, context.evaluation.dataset
    items: list[tuple[str, str]] = []
    for source in dataset.sources if include_checksums else ():
        items.append((localizer.translate("report.file"), localizer.format_label(source.name)))
        if source.path or source.sha256:
            digest = compute_checksum(source)
            items.append(
                (
                    "SHA-256",
                    localizer.format_expression(digest)
                    if digest
                    else localizer.translate("report.changed"),
                )
            )
    items.append(
        (
            localizer.translate("report.version"),
            localizer.format_expression(f"evalgui {__version__}"),
        )
    )
    blocks: list[DocumentBlock] = [KeyValueList(tuple(items))]
    if dataset.sources and all(source.path or source.sha256 for source in dataset.sources):
        file_names = [source.name for source in dataset.sources]
        if len(set(file_names)) < len(file_names):
            # Use numbered directories, because the real paths could identify the user.
            file_names = [f"{number}/{name}" for number, name in enumerate(file_names, 1)]
        blocks.append(Note(join_shell_args(build_command_args(context.state, file_names)), "code"))
    return Section(
        localizer.translate("report.reproduce"), tuple(blocks), keep_together=True, is_small=True
    )
