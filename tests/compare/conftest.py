from tests.gui.conftest import app, launch, preferences_file  # noqa: F401
