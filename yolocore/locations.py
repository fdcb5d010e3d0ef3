"""Directory references that remain valid when the directory or its referrer is moved."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Location:
    """A directory's path in two forms, both with forward slashes for portability."""

    relative: str  # valid when the directory and its base move together
    absolute: str  # valid when only the base moves

    @classmethod
    def from_directory(cls, directory: Path, base: Path) -> Self:
        directory, base = Path(os.path.abspath(directory)), Path(os.path.abspath(base))  # noqa: PTH100
        is_same_drive = directory.anchor == base.anchor
        relative = Path(os.path.relpath(directory, base)) if is_same_drive else directory
        return cls(relative.as_posix(), directory.as_posix())

    def resolve_path(self, base: Path, marker_file: str) -> Path:
        """Return the directory's current path. `marker_file` names a file that it contains."""
        relocated, original = Path(os.path.abspath(base / self.relative)), Path(self.absolute)  # noqa: PTH100
        if relocated == original or (relocated / marker_file).exists():
            return relocated
        return original if original.is_dir() or not relocated.is_dir() else relocated
