"""An output directory in which each run replaces the previous run's files, and no others."""

import itertools
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from app.formats import output_manifest
from app.formats.output_manifest import OutputFile
from yolocore.files import compute_sha256, move_path
from yolocore.language import tr

_STAGING_PREFIX = ".boxwright-staging-"
_SUMMARY_NAME = re.compile(
    r"(summary|report|photos|results|boxes|counts|detections|totals|events|clips|tracks)( \d+)?"
    r"\.(json|html|csv|xlsx|txt)"
)


class OutputDirectory:
    """Files are written to a staging directory, and moved into `root` once all are complete."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.notes: list[str] = []  # for the user, such as on a file that did not get its name
        self.originals: dict[Path, Path] = {}  # the source of each staged copy
        self._destinations: dict[Path, Path] = {}
        if not root.is_dir():  # Windows refuses to create a drive's root, even with `exist_ok`
            root.mkdir(parents=True)
        if output_manifest.is_format_2_output(root):
            files = (path for path in root.rglob("[!.]*") if path.is_file())
            output_manifest.write_manifest(root, map(self._describe_format_2_file, files))
        self._entries = {
            Path(os.fsdecode(entry.name)): entry for entry in output_manifest.read_manifest(root)
        }
        self._top_level_names = {name.parts[0] for name in self._entries}

    def get_path(self, name: Path | str) -> Path | None:
        """Return where the file that was last staged as `name` is now."""
        destination = self._destinations.get(Path(name))
        return destination and self.root / destination

    @contextmanager
    def replace_all(self) -> Iterator[Path]:
        """Yield a staging directory, whose files then replace all of the previous run's."""
        for leftover in self.root.glob(f"{_STAGING_PREFIX}*"):
            shutil.rmtree(leftover, ignore_errors=True)
        with self._stage() as staging:
            yield staging
            self._destinations.clear()
            published = set()
            for name in _list_files(staging):
                published.add(self._publish(staging, name, replace=True, skip_locked=True))
        for name in self._entries.keys() - published:
            self._remove(name)
        output_manifest.write_manifest(self.root, self._entries.values())

    @contextmanager
    def add_files(self, replace: bool) -> Iterator[Path]:
        """Yield a staging directory, whose files then join those that are there.

        Without `replace`, a name that is taken by other content gets a number. A file that is open
        elsewhere raises `PermissionError`, after the others have been published.
        """
        errors = []
        with self._stage() as staging:
            yield staging
            for name in _list_files(staging):
                try:
                    self._publish(staging, name, replace, skip_locked=False)
                except PermissionError as error:
                    errors.append(error)
        if errors:
            raise errors[0]

    @contextmanager
    def _stage(self) -> Iterator[Path]:
        self.originals.clear()
        with tempfile.TemporaryDirectory("", _STAGING_PREFIX, self.root, True) as name:
            try:
                yield Path(name)
            except OSError as error:
                if error.filename and Path(error.filename).is_relative_to(name):
                    error.filename = str(self.root / Path(error.filename).relative_to(name))
                raise

    def _publish(self, staging: Path, name: Path, replace: bool, skip_locked: bool) -> Path:
        """Move one staged file to the first name that it may take, and return that name."""
        digest, original = compute_sha256(staging / name), self.originals.get(staging / name)
        for candidate in _iter_numbered(self._avoid_foreign_directory(name)):
            path = self.root / candidate
            if os.path.lexists(path):
                is_same = candidate in self._entries and self._entries[candidate].digest == digest
                may_replace = replace and not self._is_last_copy(candidate)
                if not (self._is_unmodified(candidate) and (is_same or may_replace)):
                    continue
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                move_path(staging / name, path)
                break
            except PermissionError:
                if not (skip_locked and path.exists()):
                    raise
        source = os.fsencode(original.absolute()) if original else None
        entry = self._entries[candidate] = OutputFile(_encode_name(candidate), digest, source)
        output_manifest.append_to_manifest(self.root, [entry])
        self._top_level_names.add(candidate.parts[0])
        if replace:
            self._destinations[name] = candidate
            self._note_renaming(name.parts[0], candidate.parts[0])
        return candidate

    def _avoid_foreign_directory(self, name: Path) -> Path:
        if len(name.parts) == 1:
            return name
        top_level = next(
            candidate
            for candidate in _iter_numbered(Path(name.parts[0]))
            if candidate.name in self._top_level_names or not (self.root / candidate).exists()
        )
        return top_level.joinpath(*name.parts[1:])

    def _note_renaming(self, name: str, new_name: str) -> None:
        if name != new_name:
            self._add_note(
                tr(
                    "{path} is not from this run. It was not written by Boxwright, has been "
                    "edited, or is open in another program. The new one is {name}.",
                    path=self.root / name,
                    name=new_name,
                )
            )

    def _remove(self, name: Path) -> None:
        if not self._is_unmodified(name):
            del self._entries[name]
        elif self._is_last_copy(name):
            self._add_note(
                tr(
                    "{path} also holds images from an earlier run, which may be the only copies.",
                    path=self.root / name.parts[0] if name.parts[1:] else self.root,
                )
            )
        else:
            try:
                (self.root / name).unlink()
            except PermissionError:
                message = tr("{path} is from an earlier run, and could not be removed.", path=name)
                self._add_note(message)
                return
            del self._entries[name]
            with suppress(OSError):  # at the first directory that is not empty
                for parent in name.parents[:-1]:
                    (self.root / parent).rmdir()

    def _is_unmodified(self, name: Path) -> bool:
        """Whether Boxwright wrote the file `name`, and nobody has changed it since."""
        with suppress(OSError, KeyError):
            return self._entries[name].digest == compute_sha256(self.root / name)
        return False

    def _is_last_copy(self, name: Path) -> bool:
        """Whether `name` is a sorted copy whose original is gone, as on an erased memory card."""
        entry = self._entries.get(name)
        if not (entry and entry.original):
            return False
        with suppress(OSError):
            return compute_sha256(Path(os.fsdecode(entry.original))) != entry.digest
        return True

    def _add_note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _describe_format_2_file(self, path: Path) -> OutputFile:
        """Only the summaries are known to be replaceable. The rest is still not input."""
        name = path.relative_to(self.root)
        is_summary = len(name.parts) == 1 and _SUMMARY_NAME.fullmatch(name.name)
        original = None if is_summary else b"/"  # unknown, so it is treated as the last copy
        return OutputFile(_encode_name(name), compute_sha256(path), original)


def _list_files(directory: Path) -> list[Path]:
    return sorted(path.relative_to(directory) for path in directory.rglob("*") if path.is_file())


def _iter_numbered(name: Path) -> Iterator[Path]:
    yield name
    yield from (name.with_stem(f"{name.stem} {number}") for number in itertools.count(2))


def _encode_name(name: Path) -> bytes:
    return os.fsencode(name.as_posix())
