"""Export of a project's labelled images as a dataset for other tools."""

import shutil
import uuid
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from app.domain.datasets import ExportImage, ImageRecord, NamedBox, Problem
from app.domain.file_names import UniqueNames
from app.domain.labels import ImageFile, ImageState
from app.domain.progress import SILENT, Progress
from app.domain.selection import Selection
from app.formats.common.format import DatasetExport, FormatWriter
from app.formats.directory_scan import is_system_name
from app.formats.registry import FORMATS
from app.formats.yolo_writer import describe_path_line
from app.services.datasets.splitting import assign_splits
from app.services.project.projects import Project
from app.services.system.paths import to_absolute_path
from yolocore.errors import InputError
from yolocore.files import move_path
from yolocore.images import IntensityRange, read_header_checking_size, read_image, write_image
from yolocore.language import tr, tr_n

WRITERS = {
    name: label_format.writer for name, label_format in FORMATS.items() if label_format.writer
}
# A label file with one of these stems would be read as a class list or a split list.
_RESERVED_STEMS = ("classes", "labelmap", "train", "val", "test", "default")
_RARE_JPEG_SUFFIXES = (".jpe", ".jfif")


@dataclass
class ExportReport:
    """The counts, problems and notes of an export."""

    images: int = 0
    boxes: int = 0
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def export_project(
    project: Project, output_directory: Path, format_name: str, progress: Progress = SILENT
) -> ExportReport:
    """Export the labelled images to `output_directory`. Others would be mistaken for background."""
    store = project.store
    require_empty_directory(output_directory)
    ids = store.get_image_ids(Selection(state=ImageState.LABELLED))
    if not ids:
        raise InputError(tr("{folder} has no labelled images to export.", folder=project.directory))
    if format_name == "yolo":  # its trainers need a validation set
        assign_splits(project, progress)
    names = {label_class.id: label_class.name for label_class in store.get_classes()}
    labelled = (
        ImageRecord(
            ImageFile(image.path, image.width, image.height, image.orientation, image.fingerprint),
            [NamedBox(names[box.class_id], box.xyxy, box.crowd, box.difficult) for box in boxes],
            split=image.split,
        )
        for image, boxes in progress.iterate("Exporting", store.iter_labels(ids), len(ids))
    )
    report = write_dataset(
        labelled,
        list(names.values()),
        output_directory,
        WRITERS[format_name],
        store.get_intensity(),
    )
    if skipped_count := store.count_images().total() - len(ids):
        report.notes.append(
            tr_n(
                "{count:,} unlabelled, unfinished or excluded image was left out.",
                "{count:,} unlabelled, unfinished or excluded images were left out.",
                skipped_count,
            )
        )
    if format_name == "yolo":
        report.notes.append(describe_path_line(to_absolute_path(output_directory)))
    return report


def require_empty_directory(output_directory: Path) -> None:
    """Raise `InputError` if `output_directory` has files other than a drive's system files."""
    if output_directory.exists() and not (
        output_directory.is_dir()
        and all(is_system_name(p.name) for p in output_directory.iterdir())
    ):
        raise InputError(
            tr("{out} already holds files. Choose a new or empty folder.", out=output_directory)
        )


def write_dataset(
    labelled: Iterable[ImageRecord],
    classes: list[str],
    output_directory: Path,
    writer: FormatWriter,
    intensity: IntensityRange | None,
) -> ExportReport:
    """Write `labelled` to `output_directory` atomically, in the format of `writer`."""
    output_directory, report, stems = (
        to_absolute_path(output_directory),
        ExportReport(),
        UniqueNames(),
    )
    # An existing directory may be a drive root, or on another drive than its parent.
    temporary_directory = (
        output_directory if output_directory.exists() else output_directory.parent
    ) / f".{uuid.uuid4().hex[:8]}.partial"
    images, crowd_count = [], 0
    for reserved in _RESERVED_STEMS:
        stems.allocate(reserved)
    try:
        for record in labelled:
            image, boxes = record.file, record.boxes
            exported_boxes = (
                boxes if writer.supports_crowds else [box for box in boxes if not box.crowd]
            )
            try:
                needs_encoding, suffix = _plan_copy(image)
                export_image = ExportImage(
                    stems.allocate(image.path.stem) + suffix,
                    (image.width, image.height),
                    exported_boxes,
                    record.split,
                )
                target = temporary_directory / writer.get_image_path(export_image)
                target.parent.mkdir(parents=True, exist_ok=True)
                decoded = read_image(image.path, intensity) if needs_encoding else None
            except InputError as error:
                report.problems.append(
                    Problem(image.path, tr("Not exported: {error}", error=error))
                )
                continue
            if decoded is None:
                shutil.copyfile(image.path, target)
            else:
                write_image(target, decoded)
            images.append(export_image)
            crowd_count += len(boxes) - len(exported_boxes)
        if not images:
            raise InputError(
                tr("No image could be exported. {message}", message=report.problems[0].message)
            )
        writer.write_labels(DatasetExport(classes, images, temporary_directory))
        _commit_directory(temporary_directory, output_directory)
    except OSError as error:
        if (
            error.filename is None
            or str(temporary_directory) in f"{error.filename} {error.filename2}"
        ):
            error.filename = str(output_directory)  # hide the temporary path from the user
        raise
    finally:
        shutil.rmtree(temporary_directory, ignore_errors=True)
    report.images, report.boxes = len(images), sum(len(image.boxes) for image in images)
    if crowd_count:
        report.notes.append(
            tr_n(
                "{count:,} crowd region, which only COCO can mark, was left out.",
                "{count:,} crowd regions, which only COCO can mark, were left out.",
                crowd_count,
            )
        )
    return report


def _commit_directory(temporary_directory: Path, output_directory: Path) -> None:
    require_empty_directory(output_directory)
    if not output_directory.exists():
        move_path(temporary_directory, output_directory)
        return
    with ExitStack() as undo:
        for path in list(temporary_directory.iterdir()):
            move_path(path, output_directory / path.name)
            undo.callback(move_path, output_directory / path.name, path)
        undo.pop_all()


def _plan_copy(image: ImageFile) -> tuple[bool, str]:
    """Return whether `image` must be re-encoded, and its extension in the export.

    Tools disagree on EXIF rotation and on high bit depths, and few read HEIC or AVIF.
    """
    header = read_header_checking_size(image.path, (image.width, image.height))
    suffix = image.path.suffix.lower()
    is_rare = header.format in ("HEIF", "AVIF")
    suffix = (
        ".png"
        if header.has_high_bit_depth
        else ".jpg"
        if is_rare or suffix in _RARE_JPEG_SUFFIXES
        else suffix
    )
    return header.has_high_bit_depth or is_rare or header.orientation != 1, suffix or ".png"
