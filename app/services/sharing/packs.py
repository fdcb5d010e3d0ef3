"""Pack a project into one file: a zip of its store, its images and its model in use."""

import contextlib
import json
import shutil
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from app.domain.datasets import Problem
from app.domain.file_names import UniqueNames
from app.domain.labels import ProjectImage
from app.domain.progress import SILENT, Progress
from app.services.exchange.archives import extract_zip
from app.services.project.model_in_use import get_run_in_use
from app.services.project.projects import STORE_NAME, Project, is_project, open_project
from app.services.project.runs import Run
from app.services.sharing.merge_journal import EXTRACTION_PREFIX, recover_from_killed_merge
from app.services.sharing.snapshots import (
    create_snapshot,
    read_contents,
    read_snapshots,
    save_snapshot,
)
from app.services.system.paths import to_absolute_path
from app.storage.backups import copy_store
from app.storage.database import Database
from app.storage.packed_store import (
    anchor_archive_paths,
    purge_removed_rows,
    read_directory_ids,
    write_archive_paths,
)
from app.storage.snapshots import read_class_targets, read_snapshot_ids
from app.storage.store import Store
from yolocore.errors import InputError
from yolocore.files import replace_atomically
from yolocore.language import tr
from yolocore.training.events import Step, Validation
from yolocore.training.run_directory import RunDirectory, encode_samples

PACK_SUFFIX = ".boxwright"
_RUN_FILE_NAMES = ("plan.json", "name.txt", "seen.json")
_COMMENT_PREFIX = (
    b"Boxwright project "  # the zip comment is this prefix and the root snapshot's name
)


@dataclass(frozen=True)
class PackReport:
    images: int
    boxes: int
    model: str | None  # the name of the packed run
    problems: list[Problem]


def is_pack(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment.startswith(_COMMENT_PREFIX)
    except (OSError, zipfile.BadZipFile):
        return path.suffix.lower() == PACK_SUFFIX  # a corrupt pack, which unpacking will report


def read_pack_lineage_id(pack: Path) -> str:
    """Return an id that all packs of a project and of its copies share: its first snapshot's."""
    with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(pack) as archive:
        return archive.comment.removeprefix(_COMMENT_PREFIX).hex()
    return ""


def pack_project(project: Project, destination: Path, progress: Progress = SILENT) -> PackReport:
    """Write `project` to `destination`, and store a snapshot as the base of later merges."""
    _check_destination(project, destination)
    run, problems = get_run_in_use(project), list[Problem]()
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        replace_atomically(destination) as temporary_path,
    ):
        staging_directory = Path(temporary_directory)
        copy_store(project.store.database, staging_directory / STORE_NAME)
        with open_project(staging_directory, edit=False) as staged_project:
            staged_store = staged_project.store
            contents, history = read_contents(staged_store, progress), read_snapshots(staged_store)
            # A new one even if no label changed: its name identifies this pack.
            snapshot = create_snapshot(contents, history)
            class_targets = read_class_targets(staged_store.database)
            rows = [
                ancestor.redact(contents, class_targets)
                for ancestor in progress.iterate("Preparing", history.values())
            ]
            purge_removed_rows(staged_store.database, [*rows, snapshot.row])
            root_snapshot_name = next(iter(history), snapshot.name)
            images = list(project.store.iter_images(list(contents.labels)))
            entries = _assign_archive_paths(project.store, staged_store, images)
        if run:
            _stage_run(run, staging_directory, entries)
        with zipfile.ZipFile(temporary_path, "w", strict_timestamps=False) as archive:
            archive.comment = _COMMENT_PREFIX + root_snapshot_name.encode()
            for file in filter(Path.is_file, sorted(staging_directory.rglob("*"))):
                archive.write(file, file.relative_to(staging_directory), zipfile.ZIP_DEFLATED)
            for image in progress.iterate("Packing", images):
                if image.path.is_file():
                    archive.write(image.path, entries[image.path])
                else:
                    message = tr("It is missing, so only its labels are packed.")
                    problems.append(Problem(image.path, message))
        save_snapshot(project.store, snapshot)
    boxes = sum(len(labels.boxes) for labels in contents.labels.values())
    return PackReport(len(contents.labels), boxes, run.name if run else None, problems)


def unpack_project(pack: Path, project_directory: Path, progress: Progress = SILENT) -> None:
    """Extract `pack` into `project_directory`, which must be new or empty."""
    if project_directory.exists():
        if not project_directory.is_dir() or any(project_directory.iterdir()):
            raise InputError(
                tr("{path} exists already. Choose another name.", path=project_directory)
            )
        project_directory.rmdir()
    extract_zip(pack, to_absolute_path(project_directory), progress)
    if not is_project(project_directory):
        shutil.rmtree(project_directory)
        raise InputError(tr("{path} is not a packed project.", path=pack))
    store_path = to_absolute_path(project_directory) / STORE_NAME
    with contextlib.closing(Database(store_path)) as database:
        anchor_archive_paths(database)


@contextlib.contextmanager
def open_project_copy(
    source: Path, local_project: Project, progress: Progress = SILENT
) -> Iterator[Project]:
    """Open `source`, another copy of `local_project`. A pack is extracted temporarily."""
    if not source.exists():
        raise InputError(tr("{path} does not exist.", path=source))
    recover_from_killed_merge(local_project.store)
    if source.is_dir() or source.name == STORE_NAME:
        with open_project(source, edit=False) as project:
            if project.directory.samefile(local_project.directory):
                raise InputError(tr("A project cannot be merged with itself."))
            yield project
        return
    # Extract on the project's drive, which must have space for the new images anyway.
    with tempfile.TemporaryDirectory(
        prefix=EXTRACTION_PREFIX, dir=local_project.directory
    ) as temporary_directory:
        project_directory = Path(temporary_directory, "project")
        unpack_project(source, project_directory, progress)
        with open_project(project_directory, edit=False) as project:
            yield project


def _check_destination(project: Project, destination: Path) -> None:
    """Raise `InputError` if `destination` exists, unless `project` wrote or merged that pack."""
    if not destination.exists():
        return
    if (snapshot_name := _read_newest_snapshot_name(destination)) is None:
        raise InputError(tr("{path} exists already. Choose another name.", path=destination))
    if snapshot_name not in read_snapshot_ids(project.store.database):
        raise InputError(
            tr(
                "{path} is a pack that this project has not merged. Merge it first, or choose "
                "another name.",
                path=destination,
            )
        )


def _read_newest_snapshot_name(pack: Path) -> str | None:
    """Return the name of the newest snapshot in `pack`, or None if it is not a readable pack."""
    errors = OSError, EOFError, KeyError, zipfile.BadZipFile, zlib.error, InputError
    with contextlib.suppress(*errors), tempfile.TemporaryDirectory() as temporary_directory:
        if is_pack(pack):
            with zipfile.ZipFile(pack) as archive:
                store_path = archive.extract(STORE_NAME, temporary_directory)
            with contextlib.closing(Store(Path(store_path)).database) as database:
                row_ids = read_snapshot_ids(database)
            return max(row_ids, key=row_ids.__getitem__, default=None)
    return None


def _assign_archive_paths(
    store: Store, staged_store: Store, images: Sequence[ProjectImage]
) -> dict[Path, str]:
    """Give each of `images` a portable path in the pack, and write those to `staged_store`."""
    directory_names = UniqueNames()
    directory_paths = {
        directory: f"images/{directory_names.allocate(directory.name)}"
        for directory in dict.fromkeys(image.path.parent for image in images)
    }
    stems: defaultdict[tuple[Path, str], UniqueNames] = defaultdict(UniqueNames)
    entries, renamed = {}, {}
    for image in images:
        path = image.path
        name = stems[path.parent, path.suffix.casefold()].allocate(path.stem) + path.suffix
        entries[path] = f"{directory_paths[path.parent]}/{name}"
        if name != path.name:
            renamed[image.id] = name
    paths_by_id = {
        directory_id: directory_paths[store.directories.get_path(directory_id)]
        for directory_id in read_directory_ids(staged_store.database)
    }
    write_archive_paths(staged_store.database, paths_by_id, renamed)
    return entries


def _stage_run(run: Run, staging_directory: Path, entries: Mapping[Path, str]) -> None:
    """Copy the model and records of `run`. Its label snapshot keeps only the images in `entries`.

    Files are listed by name, since any other may hold a local path or a removed image.
    """
    source = run.directory
    run_directory = RunDirectory(staging_directory / "runs" / source.path.name)
    run_directory.path.mkdir(parents=True)
    run_directory.save_result(run.result)
    for source_path, path in (
        (source.model_path, run_directory.model_path),
        (source.get_curve_path(Step), run_directory.get_curve_path(Step)),
        (source.get_curve_path(Validation), run_directory.get_curve_path(Validation)),
        *((source.path / name, run_directory.path / name) for name in _RUN_FILE_NAMES),
    ):
        if source_path.exists():
            shutil.copy2(source_path, path)
    train, val = (
        [
            replace(sample, path=staging_directory / entries[sample.path])
            for sample in samples
            if sample.path in entries
        ]
        for samples in source.load_samples()
    )
    samples_json = json.loads(encode_samples(train, val, run_directory.path))
    for location in samples_json["folders"]:
        location["absolute"] = location["relative"]  # a temporary path can contain the user's name
    (run_directory.path / "labels.json").write_text(json.dumps(samples_json))
