"""The file counts of an import, and the images whose labels may be in an unread file."""

from collections.abc import Sequence
from pathlib import Path

from app.formats.common.source import ImportSource
from app.formats.dataset_reader import SourceLabels
from app.formats.directory_scan import describe_unsupported
from app.services.exchange.preview import ImportPreview
from yolocore.language import tr


def count_files(source: ImportSource, labels: SourceLabels, preview: ImportPreview) -> None:
    """Count the files of `source` by kind in `preview`, and note those that were skipped."""
    preview.unread = labels.unread
    preview.unreadable_directories = list(source.unreadable_directories)
    # First, since they may cause many of the other problems.
    preview.problems[:0] = source.unreadable_directories.values()
    preview.has_missing_images = labels.has_missing_images
    preview.files.update(labels=len(labels.read), unread=len(preview.unread))
    if not labels.is_full_directory:
        return
    preview.clips = source.clips
    preview.files.update(
        images=len(source.images),
        clips=len(source.clips),
        unsupported=len(source.unsupported),
        clutter=len(source.ignored) + len(labels.predictions),
    )
    preview.reader_notes += [describe_unsupported(source.unsupported)] * bool(source.unsupported)
    if output := [*source.detector_output, *labels.predictions]:
        paths = [Path(*path.parts[-2:]).as_posix() for path in output[:4]]
        names = ", ".join([*paths[:3], *["…"] * (len(paths) > 3)])
        preview.reader_notes.append(tr("A detector's output was skipped: {names}.", names=names))


def find_images_with_unread_files(source: ImportSource, labels: SourceLabels) -> set[Path]:
    """Return the images that have an unread file of the same stem that may contain boxes."""
    files = (file for file in labels.unread if file not in labels.boxless)
    return {image for file in files for image in source.index.find_by_name(file.stem)}


def find_possibly_labelled(
    source: ImportSource, labels: SourceLabels, unlabelled: Sequence[Path]
) -> set[Path]:
    """Return the `unlabelled` images whose labels may be in an unread or unmatched file."""
    with_boxes = (file for file in labels.unread if file not in labels.boxless)
    if labels.has_missing_images or not all(map(source.is_named_after_an_image, with_boxes)):
        return set(unlabelled)
    named = {image for file in labels.unread for image in source.index.find_by_name(file.stem)}
    return named.intersection(unlabelled)
