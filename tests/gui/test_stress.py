import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.gui.stress import StressTester


def test_random_actions_cause_no_error_or_stale_panel(app_factory, tmp_path):
    tester = StressTester(tmp_path, seed=1)
    try:
        tester.run_actions(200, check_interval=25)
    finally:
        tester.shut_down()
    assert len(set(tester.action_log)) > 20


@pytest.mark.skipif(sys.platform != "linux", reason="requires RLIMIT_AS on Linux")
@pytest.mark.parametrize("headroom_mb", [150, 500], ids=["cannot read", "cannot evaluate"])
def test_out_of_memory_rejects_large_file_and_keeps_current_dataset(
    headroom_mb, tmp_path, preferences_file
):
    with (tmp_path / "large.csv").open("w") as stream:
        stream.writelines(["y_true,y_score\n", *["1,0.75\n0,0.25\n" * 1_000_000] * 15])
    script = """
        import resource, sys
        import psutil
        from PySide6.QtWidgets import QApplication
        from evalgui.gui.core.runtime import configure_runtime
        from evalgui.data.samples import list_samples
        from tests.gui.driver import Driver, create_window

        with configure_runtime(QApplication([])):
            app = Driver(create_window("en", (1366, 768)))
            app.open_source(list_samples()[0].path)
            expected = app.get_rows("metrics")
            limit = psutil.Process().memory_info().vms + (int(sys.argv[2]) << 20)
            resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
            app.open_source(sys.argv[1])
            print(app.get_message_text(), app.get_rows("metrics") == expected, app.shut_down())
    """
    command = [sys.executable, "-c", textwrap.dedent(script), tmp_path / "large.csv"]
    process = subprocess.run(
        [*command, str(headroom_mb)],
        capture_output=True,
        text=True,
        cwd=Path(__file__).parents[2],
        timeout=120,
    )
    assert process.returncode == 0, process.stderr
    assert "memory" in process.stdout
    assert process.stdout.strip().endswith("True []")
