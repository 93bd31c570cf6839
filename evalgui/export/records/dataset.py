"""Serializes the roles, assumptions and excluded rows of a dataset, and the findings."""

from dataclasses import asdict

from evalgui.analysis.evaluation import Evaluation
from evalgui.analysis.findings.detection import detect_findings
from evalgui.data.dataset import Dataset
from evalgui.data.message import Message
from evalgui.data.results import Finding
from evalgui.export.json_encoding import JsonRecord
from evalgui.export.records.estimates import serialize_messages
from evalgui.text.localizer import Localizer


def serialize_import_summary(dataset: Dataset, localizer: Localizer) -> JsonRecord:
    def serialize_message(message: Message) -> JsonRecord:
        code = message.original_key.partition(".")[2]
        return {"code": code, **serialize_messages(localizer, text=message)}

    return {
        "roles": {
            name: value for name, value in asdict(dataset.roles).items() if value not in (None, ())
        },
        "assumptions": [serialize_message(message) for message in dataset.assumptions],
        "left_out": [
            serialize_message(excluded.reason)
            | {"file": excluded.file_name, "lines": excluded.line_numbers.tolist()}
            for excluded in dataset.excluded_rows
        ],
    }


def serialize_findings(evaluation: Evaluation, localizer: Localizer) -> list[JsonRecord]:
    def serialize_finding(finding: Finding) -> JsonRecord:
        model_index = finding.model_index
        return {
            "code": finding.code,
            "model": None if model_index is None else evaluation.get_model_name(model_index),
            **serialize_messages(localizer, text=finding.evidence, next_step=finding.next_step),
        }

    return [serialize_finding(finding) for finding in detect_findings(evaluation)]
