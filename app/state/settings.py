"""The window's persistent settings."""

import hashlib
import os
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import QSettings

from app.services.system.paths import canonicalize_path, get_data_directory

_MAX_RECENT = 12


class Settings:
    """Values by key, in an INI file that is written at each change."""

    def __init__(self) -> None:
        self._file = QSettings(
            str(get_data_directory() / "settings.ini"), QSettings.Format.IniFormat
        )

    def get[Value](self, key: str, default: Value) -> Value:
        return cast(Value, self._file.value(key, default, type(default)))

    def set(self, key: str, value: Any) -> None:
        self._file.setValue(key, value)
        self._file.sync()

    def get_recent_projects(self) -> list[Path]:
        return [Path(path) for path in self.get("recent", list[str]())]

    def add_recent(self, project: Path) -> None:
        self.set("recent", [str(project), *self._get_recent_except(project)][:_MAX_RECENT])

    def remove_recent(self, project: Path) -> None:
        self.set("recent", self._get_recent_except(project))

    def make_path_key(self, key: str, path: Path) -> str:
        """Return a variant of `key` that is specific to the canonical form of `path`."""
        canonical, legacy = (
            f"{key}/{hashlib.sha256(os.fsencode(variant)).hexdigest()[:16]}"
            for variant in (canonicalize_path(path), path)
        )
        if self._file.contains(legacy) and not self._file.contains(canonical):  # from version 0.1
            self.set(canonical, self._file.value(legacy))
        return canonical

    def _get_recent_except(self, project: Path) -> list[str]:
        excluded = canonicalize_path(project)
        return [
            str(path) for path in self.get_recent_projects() if canonicalize_path(path) != excluded
        ]
