import math
import random

import pytest

from evalgui.gui.core.preferences import Preferences
from evalgui.learn import lesson, progress
from tests import datasets

DEFAULT_PROGRESS_RECORD = progress.serialize_progress(progress.StudentProgress())


def store_preference(key, value):
    preferences = Preferences()
    preferences.set(key, value)
    preferences.save()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("geometry", "\ud800"),
        ("decimals", True),
        ("language", 7),
        ("learn", {**DEFAULT_PROGRESS_RECORD, "step": math.inf}),
        ("learn", {**DEFAULT_PROGRESS_RECORD, "steps_done": [40] * 30}),
    ],
    ids=["geometry", "decimals", "language", "step", "steps done"],
)
def test_invalid_preference_falls_back_to_default(app_factory, key, value):
    store_preference(key, value)
    app = app_factory(None)
    app.trigger_action("window.learn")
    assert app.state.localizer.decimals == 3
    assert (lesson.get_step_index(app.state), lesson.compute_completed_fraction(app.state)) == (
        0,
        0,
    )


def test_floating_dock_of_inactive_workspace_is_restored(app_factory):
    first_app = app_factory()
    first_app.open_source(datasets.create_binary())
    first_app.docks["curves"].toggle_floating()
    first_app.trigger_action("window.decide")
    first_app.window.close()
    second_app = app_factory()
    second_app.open_source(datasets.create_binary())
    assert "curves" in second_app.get_visible_panels()
    assert second_app.docks["curves"].isFloating()


def test_dock_visibility_is_shared_between_language_layouts(app):
    app.open_source(datasets.create_binary())
    app.docks["confusion"].toggle_floating()
    app.docks["metrics"].close()
    app.trigger_action("window.other_language")
    app.docks["metrics"].toggleViewAction().trigger()
    app.docks["curves"].close()
    app.trigger_action("window.other_language")
    assert set(app.get_visible_panels()) == {"confusion", "metrics", "scores", "glossary"}


@pytest.mark.parametrize(
    "content", [random.Random(0).randbytes(3000), b"[General\nrecent=@Byte"], ids=["noise", "cut"]
)
def test_corrupt_preferences_file_is_replaced(app_factory, tmp_path, content):
    (tmp_path / "preferences.ini").write_bytes(content)
    first_app = app_factory()
    first_app.trigger_action("window.other_language")
    first_app.window.close()
    assert app_factory(None).state.localizer.language == "ar"
