"""Key groups that all widgets share."""

from PySide6.QtCore import Qt

ENTER_KEYS = Qt.Key.Key_Return, Qt.Key.Key_Enter
ACTIVATION_KEYS = *ENTER_KEYS, Qt.Key.Key_Space
