"""Writing of a run's files while another program has them open.

On Windows, a file that is open in Excel, a viewer or a virus scanner is readable but not writable.
"""

import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from yolocore.files import replace_atomically, write_atomically


@dataclass(frozen=True)
class FallbackFile:
    """A file whose content is written to `fallback_path` while `path` is locked."""

    path: Path

    @property
    def fallback_path(self) -> Path:
        return self.path.with_stem(f"{self.path.stem}-new")

    @property
    def current_path(self) -> Path:
        """The path that has the newest content."""
        return self.fallback_path if self.fallback_path.exists() else self.path

    def write_with(self, write_to: Callable[[Path], None]) -> None:
        self.promote_fallback()
        try:
            write_to(self.current_path)
        except PermissionError:
            write_to(self.fallback_path)

    def write_bytes(self, content: bytes) -> None:
        self.write_with(lambda path: write_atomically(path, content))

    def append_bytes(self, content: bytes, header: bytes) -> None:
        """Append `content`, after `header` if the file is empty."""

        def append_to(path: Path) -> None:
            if path == self.fallback_path and not path.exists():
                with replace_atomically(path) as temporary_path:
                    shutil.copyfile(self.path, temporary_path)
            with path.open("ab") as file:
                file.write(content if file.tell() else header + content)

        self.write_with(append_to)

    def promote_fallback(self) -> bool:
        """Move the fallback file, if any, over `path`. Return whether no fallback file remains."""
        with suppress(FileNotFoundError, PermissionError):
            self.fallback_path.replace(self.path)
        return not self.fallback_path.exists()

    def remove_unlocked(self) -> None:
        """Delete `path` and `fallback_path`, unless they are locked."""
        for path in (self.path, self.fallback_path):
            with suppress(FileNotFoundError, PermissionError):
                path.unlink()
