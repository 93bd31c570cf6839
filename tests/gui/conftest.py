import pytest

from evalgui.gui.core.runtime import configure_runtime
from tests.gui.driver import Driver, create_window


@pytest.fixture
def preferences_file(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALGUI_PREFERENCES", str(tmp_path / "preferences.ini"))


@pytest.fixture
def app_factory(qtbot, qapp, preferences_file):
    """A function that opens a window and returns its `Driver`.

    All windows share one preferences file. An unexpected-error dialog in any of them fails the
    test.
    """
    drivers = []

    def launch_app(language="en", size=(1366, 768)):
        drivers.append(Driver(create_window(language, size), qtbot))
        return drivers[-1]

    with configure_runtime(qapp):
        yield launch_app
        errors = [error for driver in drivers for error in driver.shut_down()]
    assert not errors, errors[0]


@pytest.fixture
def app(app_factory):
    return app_factory()
