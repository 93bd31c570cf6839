"""An overlay that dims stale content if its update takes noticeably long."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

_SHOW_DELAY_MS = 200


class StaleOverlay(QWidget):
    def __init__(self, target: QWidget) -> None:
        super().__init__(target)
        self._target = target
        self._timer = QTimer(self, singleShot=True, interval=_SHOW_DELAY_MS)
        self._timer.timeout.connect(self._show_overlay)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def schedule_show(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def cancel_and_hide(self) -> None:
        self._timer.stop()
        self.hide()

    def _show_overlay(self) -> None:
        self.setGeometry(self._target.rect())
        self.raise_()
        self.show()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setOpacity(0.7)
            painter.fillRect(self.rect(), self.palette().base())
