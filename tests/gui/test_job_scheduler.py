import pytest

from evalgui.gui.core.job_scheduler import JobScheduler
from tests.gui.driver import TIMEOUT_MS


class Panic(BaseException):
    """Simulates the exception that a Rust extension raises on a panic."""


@pytest.fixture
def scheduler(qapp):
    job_scheduler = JobScheduler()
    yield job_scheduler
    job_scheduler.shut_down()


def test_worker_panic_ends_job_and_emits_failed(scheduler, qtbot):
    def raise_panic():
        raise Panic("index out of bounds")

    with qtbot.waitSignal(scheduler.failed, timeout=TIMEOUT_MS) as blocker:
        scheduler.submit("job", raise_panic, print)
    assert isinstance(blocker.args[0].__cause__, Panic)
    assert not scheduler.jobs


def test_failing_callback_does_not_block_other_results(scheduler, qtbot):
    results = []
    with qtbot.captureExceptions() as exceptions:
        # Delay the dispatch, as after a slow callback, so that both results are queued.
        scheduler._dispatch_timer.start(3_600_000)
        scheduler.submit("first", lambda: 0, lambda zero: 1 / zero)
        qtbot.waitUntil(lambda: len(scheduler._result_queue) == 1, timeout=TIMEOUT_MS)
        scheduler.submit("second", lambda: 2, results.append)
        qtbot.waitUntil(lambda: len(scheduler._result_queue) == 2, timeout=TIMEOUT_MS)
        scheduler._dispatch_timer.start(0)
        qtbot.waitUntil(lambda: results == [2], timeout=TIMEOUT_MS)
    assert [exception_type for exception_type, *_ in exceptions] == [ZeroDivisionError]
