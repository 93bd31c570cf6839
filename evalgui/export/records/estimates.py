"""Serializes an estimate: a value with its interval, baseline and reasons."""

from collections.abc import Mapping
from dataclasses import replace

from evalgui.data.message import Message
from evalgui.data.results import Estimate
from evalgui.export.json_encoding import JsonRecord, to_json_number
from evalgui.text.bidi import strip_bidi_controls
from evalgui.text.localizer import Localizer


def serialize_estimate(localizer: Localizer, estimate: Estimate) -> JsonRecord:
    record: JsonRecord = {"value": estimate.value}
    interval = estimate.interval
    if interval:
        low, high = to_json_number(interval.low), to_json_number(interval.high)
        record |= {"low": low, "high": high, "method": interval.method}
    if estimate.baseline:
        record |= {"baseline": estimate.baseline.value, "baseline_kind": estimate.baseline.kind}
    return record | serialize_messages(
        localizer,
        reason=estimate.undefined_reason,
        approximate=interval.caveat if interval else None,
        no_interval=estimate.no_interval_reason,
        note=estimate.note,
    )


def serialize_estimates(
    localizer: Localizer, estimates: Mapping[str, Estimate], *, include_baselines: bool = True
) -> JsonRecord:
    return {
        key: serialize_estimate(
            localizer, estimate if include_baselines else replace(estimate, baseline=None)
        )
        for key, estimate in estimates.items()
    }


def serialize_messages(localizer: Localizer, **messages: Message | None) -> dict[str, str]:
    """Return the text of each message that is not None, without bidi controls."""
    return {
        key: strip_bidi_controls(localizer.translate(message))
        for key, message in messages.items()
        if message
    }
