"""Zip extraction, with a unique and portable name for every file."""

import hashlib
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

from app.domain.file_names import sanitize_name
from app.domain.progress import Progress
from app.formats.common.directories import fold_name
from yolocore.errors import InputError
from yolocore.files import move_path
from yolocore.language import tr

MAX_ENTRIES = 2_000_000
MAX_BYTES = 200 * 2**30
MAX_RATIO = 200  # of extracted to compressed size, past the first gigabyte


def extract_zip(archive: Path, output_directory: Path, progress: Progress) -> None:
    """Extract `archive` to `output_directory` atomically."""
    ZipContents(archive).extract_files(output_directory, progress)


class ZipContents:
    """The files in a zip, and the relative path to which each is extracted."""

    def __init__(self, archive: Path, encoding: str | None = None) -> None:
        """`encoding` applies to the names that the zip does not flag as UTF-8."""
        self.archive, self._encoding = archive, encoding or "UTF-8"
        self._targets: list[tuple[zipfile.ZipInfo, tuple[str, ...], str]] = []
        with self._open_zip() as zip_file:
            entries = [entry for entry in zip_file.infolist() if not entry.is_dir()]
        _check_size(archive, entries)
        name_counts: dict[str, int] = {}
        for entry in entries:
            if parts := self._split_path(entry):
                self._targets.append(
                    (
                        entry,
                        _make_unique_path(list(map(sanitize_name, parts)), name_counts),
                        parts[-1],
                    )
                )

    @property
    def digest(self) -> str:
        """A short hash of all names and of each file's checksum."""
        listing = [(parts, entry.CRC, entry.file_size) for entry, parts, _ in self._targets]
        return hashlib.sha256(ascii(listing).encode()).hexdigest()[:10]

    def has_file(self, name: str) -> bool:
        return any(parts == (name,) for _, parts, _ in self._targets)

    def get_original_names(self, output_directory: Path) -> dict[Path, str]:
        """Return the original name of each file that is renamed in `output_directory`."""
        return {
            output_directory.joinpath(*parts): name
            for _, parts, name in self._targets
            if parts[-1] != name
        }

    def extract_files(self, output_directory: Path, progress: Progress) -> None:
        temporary_directory = output_directory.with_name(f".{output_directory.name}.partial")
        try:
            temporary_directory.mkdir(parents=True, exist_ok=True)
            size = sum(entry.file_size for entry, _, _ in self._targets)
            _check_free_space(self.archive, size, shutil.disk_usage(temporary_directory).free)
            with self._open_zip() as zip_file:
                for entry, parts, _ in progress.iterate("Unpacking", self._targets):
                    target = temporary_directory.joinpath(*parts)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with zip_file.open(entry) as member, target.open("wb") as file:
                        shutil.copyfileobj(member, file)
            move_path(temporary_directory, output_directory)
        finally:
            shutil.rmtree(temporary_directory, ignore_errors=True)

    @contextmanager
    def _open_zip(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self.archive, metadata_encoding=self._encoding) as zip_file:
                yield zip_file
        except UnicodeError as error:
            message = tr(
                "The names in {archive} are not {encoding}. Unpack it and import the folder, or "
                "give their encoding with --zip-encoding, such as gbk.",
                archive=self.archive,
                encoding=self._encoding,
            )
            raise InputError(message) from error
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, LookupError) as error:
            raise InputError(
                tr("{archive} cannot be unpacked: {error}.", archive=self.archive, error=error)
            ) from error

    def _split_path(self, entry: zipfile.ZipInfo) -> list[str]:
        """Return the path components of `entry`, or [] for a hidden or system file."""
        parts = [part for part in re.split(r"[\\/]", entry.filename) if part not in ("", ".")]
        if ".." in parts:
            raise InputError(
                tr(
                    "{archive} has an entry that points outside it: {filename}.",
                    archive=self.archive,
                    filename=entry.filename,
                )
            )
        return [] if any(part.startswith(".") or part == "__MACOSX" for part in parts) else parts


def _make_unique_path(parts: list[str], name_counts: dict[str, int]) -> tuple[str, ...]:
    """Return a path that is not in `name_counts`, ignoring case, and record it there."""
    first_key, name = fold_name("/".join(parts)), PurePath(parts[-1])
    while (key := fold_name("/".join(parts))) in name_counts:
        name_counts[first_key] += 1
        parts[-1] = f"{name.stem} ({name_counts[first_key]}){name.suffix}"
    name_counts[key] = 1
    return tuple(parts)


def _check_size(archive: Path, entries: list[zipfile.ZipInfo]) -> None:
    size = sum(entry.file_size for entry in entries)
    if len(entries) > MAX_ENTRIES or size > min(
        MAX_BYTES, 2**30 + MAX_RATIO * archive.stat().st_size
    ):
        raise InputError(
            tr(
                "{archive} unpacks to {count:,} files of {size:.1f} GB. The limits are "
                "{max_entries:,} files, {max_bytes} GB, and {max_ratio} times the zip's size.",
                archive=archive,
                count=len(entries),
                size=size / 2**30,
                max_entries=MAX_ENTRIES,
                max_bytes=MAX_BYTES // 2**30,
                max_ratio=MAX_RATIO,
            )
        )


def _check_free_space(archive: Path, size: int, free_bytes: int) -> None:
    if size > free_bytes:
        raise InputError(
            tr(
                "{archive} needs {size:.1f} GB, and the disk has {free:.1f} GB free.",
                archive=archive,
                size=size / 2**30,
                free=free_bytes / 2**30,
            )
        )
