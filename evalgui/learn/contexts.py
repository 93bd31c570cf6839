"""View contexts for simulated data, independent of the open file, and helpers that read them."""

import re

from evalgui.data.dataset import Dataset
from evalgui.data.settings import IntervalMode, IntervalSettings, RuleKind, Settings, ThresholdRule
from evalgui.text.bidi import LRI, PDI
from evalgui.text.glossary import isolate_latin_runs
from evalgui.text.localizer import LocalizedText, Localizer
from evalgui.views.core.blocks import Note
from evalgui.views.core.state import State
from evalgui.views.core.value_masking import create_reveal_action
from evalgui.views.core.view import ViewContext

_CONCLUSION_MASK_KEY = "conclusion"
_LTR_ISOLATE_PATTERN = re.compile(f"{LRI}.*?{PDI}")


def create_simulation_context(
    dataset: Dataset,
    localizer: Localizer,
    threshold: float | None = None,
    *,
    interval_mode: IntervalMode = IntervalMode.NONE,
    glossary_term: str | None = None,
) -> ViewContext:
    rule = None if threshold is None else ThresholdRule(RuleKind.FIXED, threshold)
    settings = Settings(threshold=rule, intervals=IntervalSettings(interval_mode))
    return ViewContext(State(dataset, settings, glossary_term=glossary_term, localizer=localizer))


def build_conclusion_note(context: ViewContext, text: str) -> Note:
    """Return `text` as a note or, while values are masked, a link that reveals it."""
    revealed_keys = context.state.revealed_keys
    if revealed_keys is None or _CONCLUSION_MASK_KEY in revealed_keys:
        return Note(text, "lead")
    return Note(
        "",
        "lead",
        context.localizer.translate("classroom.show_conclusion"),
        create_reveal_action(_CONCLUSION_MASK_KEY),
    )


def compute_metric_value(context: ViewContext, metric_id: str) -> float:
    """Return the value of `metric_id` at the context's threshold, or NaN if it is undefined."""
    return context.evaluation.get_metric(metric_id).compute_value(
        context.outcomes, context.threshold
    )


def compute_confusion_cells(context: ViewContext) -> tuple[int, int, int, int]:
    """Return (TP, FN, FP, TN) at the context's threshold."""
    counts = context.outcomes.compute_counts(context.threshold)
    return int(counts.tp), int(counts.fn), int(counts.fp), int(counts.tn)


def format_content_text(localizer: Localizer, text: str) -> LocalizedText:
    """Return `text` from a content file with localized digits and bidirectional isolates."""
    # Use no-break spaces: the brackets of an English term that wraps in Arabic text are misordered.
    isolated_text = isolate_latin_runs(text, localizer.language, localizer.arabic_digits)
    return LocalizedText(
        _LTR_ISOLATE_PATTERN.sub(lambda match: match[0].replace(" ", "\u00a0"), isolated_text)
    )
