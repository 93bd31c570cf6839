"""User preferences, stored as JSON values in one INI file in the user's settings directory."""

import json
import os
from typing import Any, TypeVar

from PySide6.QtCore import QByteArray, QSettings

T = TypeVar("T")


class Preferences:
    def __init__(self) -> None:
        ini_format = QSettings.Format.IniFormat
        override_path = os.environ.get("EVALGUI_PREFERENCES")
        user_scope = QSettings.Scope.UserScope
        self._settings = (
            QSettings(override_path, ini_format)
            if override_path
            else QSettings(ini_format, user_scope, "evalgui", "evalgui")
        )

    def get(self, key: str, default: T) -> T:
        """Return the value of `key`, or `default` if it is missing, corrupt or of another type."""
        try:
            value = json.loads(str(self._settings.value(key)))
        except ValueError:
            return default
        return value if type(value) is type(default) else default

    def set(self, key: str, value: Any) -> None:
        """Store `value`, which must be JSON-serializable."""
        self._settings.setValue(key, json.dumps(value))

    def get_bytes(self, key: str) -> QByteArray:
        return QByteArray.fromBase64(self.get(key, "").encode(errors="ignore"))

    def set_bytes(self, key: str, value: QByteArray) -> None:
        self.set(key, bytes(value.toBase64().data()).decode())

    def remove(self, key: str) -> None:
        """Remove `key` and every key under `key/`."""
        self._settings.remove(key)

    def save(self) -> None:
        self._settings.sync()
