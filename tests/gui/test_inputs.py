import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolTip

from evalgui.gui.widgets.inputs import NumberBox
from evalgui.text.localizer import Localizer


@pytest.fixture
def number_box(qtbot):
    widget = NumberBox()
    qtbot.addWidget(widget)
    return widget


def enter_number(number_box, text, *, integer_only):
    """Enter `text` and return the emitted value, or None if the box restored its previous value."""
    values = []
    number_box.is_integer = integer_only
    number_box.show_value(7, Localizer())
    number_box.edited.connect(values.append)
    number_box.selectAll()
    number_box.insert(text)
    QTest.keyClick(number_box, Qt.Key.Key_Return)
    assert values or number_box.text() == "7"
    return values[0] if values else None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,75", 0.75),
        ("0,125", 0.125),
        ("٠٫٧٥", 0.75),
        ("75%", 0.75),
        ("2,5", 2.5),
        ("1,000,000", 1e6),
        ("1,250.5", 1250.5),
        ("١٬٠٠٠", 1000),
        ("1,000", None),
        ("١،٥٠٠", None),
        ("many", None),
    ],
)
def test_number_is_parsed_or_reverted(number_box, text, expected):
    assert enter_number(number_box, text, integer_only=False) == expected


@pytest.mark.parametrize(
    ("text", "expected"), [("2,000", 2000), ("٢،٠٠٠", 2000), ("2,5", None), ("10,0", 10)]
)
def test_comma_in_integer_never_changes_magnitude(number_box, text, expected):
    assert enter_number(number_box, text, integer_only=True) == expected


def test_ambiguous_comma_is_explained_in_tooltip(number_box):
    enter_number(number_box, "1,000", integer_only=False)
    assert "thousands or decimals" in QToolTip.text()
