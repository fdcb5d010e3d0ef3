"""Dataset import: `preview_import` reads and validates, and `commit_import` writes."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from app.domain.datasets import ImageRecord, ImportOptions, Interpretation, LabelEntry, Question
from app.domain.file_names import sanitize_name
from app.domain.labels import ImageState
from app.domain.progress import SILENT, Progress
from app.formats.common.layouts import SAMPLE_COUNT, sample_evenly
from app.formats.common.source import ImportSource
from app.formats.dataset_reader import SourceLabels, read_labels
from app.formats.directory_scan import (
    LABEL_SUFFIXES,
    describe_unsupported,
    is_image,
    walk_directory,
)
from app.services.datasets.image_files import iter_image_metadata
from app.services.exchange import file_inventory
from app.services.exchange.archives import ZipContents
from app.services.exchange.box_validation import BoxValidator, is_exif_ambiguous
from app.services.exchange.comparison import compare_with_project
from app.services.exchange.label_selection import report_disagreements, select_entries
from app.services.exchange.preview import ImportPreview
from app.services.project.projects import STORE_NAME, Project, is_project
from app.services.system.paths import to_absolute_path
from app.storage.bulk_insert import insert_records
from yolocore.class_names import normalize_name
from yolocore.errors import InputError
from yolocore.files import write_atomically
from yolocore.language import tr, tr_n


def preview_import(
    project: Project, path: Path, options: ImportOptions | None = None, progress: Progress = SILENT
) -> ImportPreview:
    """Read the directory, zip or label file at `path`, and compare it with `project`."""
    preview, records = read_source(project, path, options or ImportOptions(), progress)
    try:
        compare_with_project(project.store, records, preview, progress)
    except BaseException:
        preview.discard()
        raise
    preview.boxes.update(box.name for record in preview.records for box in record.boxes)
    used = preview.boxes + Counter(box.name for record in preview.conflicts for box in record.boxes)
    preview.classes = list(dict.fromkeys([*preview.classes, *dict(used.most_common())]))
    return preview


def commit_import(
    project: Project,
    preview: ImportPreview,
    *,
    mark_empty: bool = False,
    replace_labels: bool = False,
    progress: Progress = SILENT,
) -> list[ImageRecord]:
    """Write `preview` to `project` atomically, and return the written records.

    Each question uses its selected interpretation, so the caller must first show or reject
    unresolved ones. `mark_empty` skips every image that an unread file may label.
    """
    records = preview.records + (preview.conflicts if replace_labels else [])
    if mark_empty:
        records = [
            replace(record, state=ImageState.LABELLED)
            if _can_mark_empty(record, preview)
            else record
            for record in records
            + [record for record in preview.still_unlabelled if _can_mark_empty(record, preview)]
        ]
    try:
        if replace_labels and preview.conflicts:
            project.create_backup("before import")
        has_labels = any(record.state is not ImageState.UNLABELLED for record in records)
        classes = preview.classes if has_labels or not project.store.count_images() else ()
        insert_records(project.store, records, classes, progress)
    except BaseException:
        preview.discard()
        raise
    if not records and not preview.clips:
        preview.discard()
    elif records and preview.source.is_dir():
        project.store.directories.watch_path(preview.source)
    return records


def has_label_files(directory: Path) -> bool:
    """Return whether `directory` may contain label files, judging by extensions only."""
    suffixes = (*LABEL_SUFFIXES, ".mat", ".xlsx", ".parquet", ".record", ".tfrecord")
    walk = walk_directory(directory, lambda problem: None)  # the scan that follows reports it
    return any(name.lower().endswith(suffixes) for _, names in walk for name in names)


def read_source(
    project: Project, path: Path, options: ImportOptions, progress: Progress
) -> tuple[ImportPreview, list[ImageRecord]]:
    """Read and validate `path`. Return a preview, and the records that it has yet to classify."""
    options = replace(options, images=options.images and to_absolute_path(options.images))
    preview = ImportPreview(to_absolute_path(path), options)
    try:
        source, labels = _read_labels(project, preview, progress)
        records = _make_records(project, source, labels, preview)
        if (
            not records
            and not preview.clips
            and all(question.is_resolved for question in preview.questions)
        ):
            raise InputError(_describe_empty_source(path, source, preview))
    except BaseException:
        preview.discard()
        raise
    return preview, records


def _can_mark_empty(record: ImageRecord, preview: ImportPreview) -> bool:
    return (
        record.state is ImageState.UNLABELLED and record.file.path not in preview.possibly_labelled
    )


def _read_labels(
    project: Project, preview: ImportPreview, progress: Progress
) -> tuple[ImportSource, SourceLabels]:
    path, options = preview.source, preview.options
    for needed in filter(None, (path, options.images)):
        if not needed.exists():
            raise InputError(tr("{needed} does not exist.", needed=needed))
    is_zip = not path.is_dir() and path.suffix.lower() == ".zip"
    contents = ZipContents(path, options.zip_encoding) if is_zip else None
    if (
        contents.has_file(STORE_NAME)
        if contents
        else is_project(path) and path != project.directory
    ):
        raise InputError(
            tr(
                "{path} is a Boxwright project. Open it, or bring its work in with merge.",
                path=path,
            )
        )
    if contents is None:
        source = ImportSource(path, options, progress)
        return source, read_labels(source)

    directory = (
        project.directory / "imported" / f"{sanitize_name(path.stem)[:60]}-{contents.digest}"
    )
    if not directory.exists():
        contents.extract_files(directory, progress)
        preview.extracted_directories.append(directory)
    source = ImportSource(directory, options, progress, contents.get_original_names(directory))
    return source, read_labels(source)


def _make_records(
    project: Project, source: ImportSource, labels: SourceLabels, preview: ImportPreview
) -> list[ImageRecord]:
    for dataset in labels.by_format.values():
        dataset.entries = [
            _extract_embedded_image(project, entry, preview) for entry in dataset.entries
        ]
    entries, unused_entries = select_entries(labels.by_format, source, preview)
    preview.problems += labels.general.problems
    preview.reader_notes += labels.general.notes
    listed = filter(None, map(normalize_name, preview.classes or labels.general.classes))
    preview.classes = list(dict.fromkeys(listed))
    file_inventory.count_files(source, labels, preview)
    for image in file_inventory.find_images_with_unread_files(source, labels):
        if image in entries and not entries[image].boxes:
            del entries[image]

    unlabelled = {
        image: split
        for dataset in labels.by_format.values()
        for image, split in dataset.unlabelled.items()
    }
    paths = dict.fromkeys(
        [*entries, *unlabelled, *labels.splits, *_list_other_images(source, labels)]
    )
    validator = BoxValidator(preview.options.exif, preview.problems, preview.counts)
    records: dict[Path, ImageRecord] = {}
    rotated = []
    for file in iter_image_metadata(
        source.progress.iterate("Checking images", paths), preview.problems
    ):
        entry = entries.get(file.path)
        split = labels.splits.get(file.path) or (
            entry.split if entry else unlabelled.get(file.path)
        )
        split = split or source.get_image_split(file.path, entry.label_file if entry else None)
        if entry:
            entry.split = split
            rotated += [entry] * is_exif_ambiguous(entry, file)
        records[file.path] = (
            validator.validate_entry(entry, file) if entry else ImageRecord(file, split=split)
        )

    unlabelled_paths = [
        path for path, record in records.items() if record.state is ImageState.UNLABELLED
    ]
    preview.possibly_labelled = file_inventory.find_possibly_labelled(
        source, labels, unlabelled_paths
    )
    preview.possibly_labelled.update(
        entry.image for unused in unused_entries.values() for entry in unused
    )
    preview.all_labels_read = (
        preview.possibly_labelled.isdisjoint(unlabelled_paths) and labels.is_complete
    )
    if not preview.options.format:
        report_disagreements(unused_entries, labels.by_format, records, preview)
    if rotated:
        is_stored = all(records[entry.image].file.xmp_only for entry in rotated)
        selected = preview.options.exif or ("stored" if is_stored else "upright")
        preview.questions.append(_build_exif_question(rotated, selected))
    samples = (
        entry.image
        for question in preview.questions
        for interpretation in question.interpretations
        for entry in interpretation.samples
    )
    preview.sample_files = {path: records[path].file for path in samples if path in records}
    return list(records.values())


def _list_other_images(source: ImportSource, labels: SourceLabels) -> Sequence[Path]:
    """Return the images to import even if no label file references them."""
    selected = source.selected_file
    if selected and is_image(selected):
        return [selected]
    # A data.yaml that points elsewhere, as YOLOv5's do, excludes the images next to it.
    points_elsewhere = (
        selected
        and labels.splits
        and not any(source.root in image.parents for image in labels.splits)
    )
    return source.images if labels.is_full_directory and not points_elsewhere else ()


def _extract_embedded_image(
    project: Project, entry: LabelEntry, preview: ImportPreview
) -> LabelEntry:
    """Write the embedded image of `entry`, if any, into `project`, and return the updated entry."""
    if entry.embedded_image is None:
        return entry
    digest = hashlib.sha256(entry.embedded_image).hexdigest()[:12]
    directory = project.directory / "imported" / f"embedded-{digest}"
    if not directory.exists():
        preview.extracted_directories.append(directory)
    write_atomically(directory / entry.image.name, entry.embedded_image)
    return replace(entry, image=directory / entry.image.name, embedded_image=None)


def _build_exif_question(rotated: Sequence[LabelEntry], selected: str) -> Question:
    text = tr_n(
        "{count:,} photo has an EXIF rotation, and its labels do not say which way is up.",
        "{count:,} photos have an EXIF rotation, and their labels do not say which way is up.",
        len(rotated),
    )
    samples = sample_evenly(rotated, SAMPLE_COUNT)
    interpretations = (
        Interpretation("upright", tr("As displayed"), samples),
        Interpretation("stored", tr("As stored"), samples),
    )
    return Question("exif", text, interpretations, selected, is_resolved=True)


def _describe_empty_source(path: Path, source: ImportSource, preview: ImportPreview) -> str:
    cause = (
        str(preview.problems[0]) if preview.problems else describe_unsupported(source.unsupported)
    )
    sentences = [
        tr("Nothing in {path} could be imported.", path=path),
        cause or tr("It holds no images."),
    ]
    if preview.has_missing_images:
        sentences.append(tr("If the images are elsewhere, name their folder too."))
    return " ".join(sentences)
