"""Selection of one label entry per image, where several files or formats have one."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from app.domain.datasets import Dataset, ImageRecord, LabelEntry, NamedBox, Problem
from app.formats.common.directories import is_split_conflict
from app.formats.common.source import ImportSource
from app.formats.registry import FORMATS
from app.services.exchange.box_validation import BoxValidator
from app.services.exchange.comparison import are_same_boxes
from app.services.exchange.preview import ImportPreview
from yolocore.errors import InputError
from yolocore.language import tr, tr_n

_CONVERSION_TOLERANCE_PIXELS = 2.01  # a converter may round, and shift by one


def select_entries(
    datasets: Mapping[str, Dataset], source: ImportSource, preview: ImportPreview
) -> tuple[dict[Path, LabelEntry], dict[str, list[LabelEntry]]]:
    """Return the selected entry of each image, and the unused entries by format.

    Also add the formats in use to `preview`, with their classes, notes, questions and problems.
    """
    requested = preview.options.format
    if requested and not (datasets[requested].entries or datasets[requested].problems):
        raise InputError(
            tr(
                "{source} holds no {title} labels.",
                source=preview.source,
                title=FORMATS[requested].title,
            )
        )
    is_yolo_config = (source.selected_file or Path()).suffix.lower() in (".yaml", ".yml")
    first = requested or ("yolo" if is_yolo_config else None)
    with_boxes = {
        name: len({entry.image for entry in dataset.entries if entry.boxes})
        for name, dataset in datasets.items()
    }
    ranked = sorted(
        (name for name, dataset in datasets.items() if dataset.entries or dataset.problems),
        key=lambda name: (
            name != first,
            not with_boxes[name],
            datasets[name].is_inferred,
            -with_boxes[name],
        ),
    )
    selected: dict[Path, LabelEntry] = {}
    unused_entries: dict[str, list[LabelEntry]] = {}
    for name in ranked:
        dataset, used, unused = datasets[name], [], []
        for entry in _merge_duplicate_entries(dataset.entries):
            current = selected.get(entry.image)
            # An entry with boxes outranks an empty one.
            is_better = current is None or (entry.boxes and not current.boxes)
            if requested in (None, name) and is_better:
                selected[entry.image] = entry
                used.append(entry)
            else:
                unused.append(entry)
        unused_entries[name] = unused
        is_used = any(entry.boxes for entry in used) or name == ranked[0]
        if is_used and (dataset.entries or not dataset.is_inferred):
            preview.formats.append(FORMATS[name])
        elif with_boxes[name]:
            preview.other_formats.append(FORMATS[name])
        if is_used or not dataset.entries:
            preview.classes += dataset.classes
            preview.reader_notes += dataset.notes
            preview.questions += dataset.questions
            preview.columns = preview.columns or dataset.columns
        preview.problems += dataset.problems if requested in (None, name) else []
    return selected, unused_entries


def report_disagreements(
    unused_entries: Mapping[str, list[LabelEntry]],
    datasets: Mapping[str, Dataset],
    records: Mapping[Path, ImageRecord],
    preview: ImportPreview,
) -> None:
    """Add a problem to `preview` for each format whose `unused_entries` differ from `records`."""
    validator = BoxValidator(preview.options.exif)
    for name, entries in unused_entries.items():
        differing = []
        for entry in entries:
            if entry.boxes and (record := records.get(entry.image)):
                unused, imported = validator.validate_entry(entry, record.file).boxes, record.boxes
                if datasets[name].is_inferred:
                    unused, imported = _strip_names(unused), _strip_names(imported)
                if not are_same_boxes(unused, imported, _CONVERSION_TOLERANCE_PIXELS):
                    differing.append(entry)
        if differing:
            message = tr_n(
                "Not used: the {format} labels differ from those that were read, on {count:,} "
                "image, {name}.",
                "Not used: the {format} labels differ from those that were read, on {count:,} "
                "images such as {name}.",
                len(differing),
                format=FORMATS[name].title,
                name=differing[0].image.name,
            )
            preview.problems.append(Problem(differing[0].label_file, message))


def _merge_duplicate_entries(entries: Iterable[LabelEntry]) -> Iterable[LabelEntry]:
    selected: dict[Path, LabelEntry] = {}
    for entry in entries:
        previous = selected.setdefault(entry.image, entry)
        if previous is entry:
            continue
        if are_same_boxes(entry.boxes, previous.boxes, 0.001 if entry.is_normalized else 0.02):
            is_conflict = is_split_conflict(entry.split, previous.split)
            split = None if is_conflict else previous.split or entry.split
            selected[entry.image] = replace(previous, split=split)
        elif previous.label_file == entry.label_file:
            warning = tr(
                "Two entries of the file share this name, with different boxes. Those of one may "
                "belong to a picture that was overwritten."
            )
            new_boxes = [box for box in entry.boxes if box not in previous.boxes]
            selected[entry.image] = replace(
                previous, boxes=previous.boxes + new_boxes, warning=warning
            )
        else:
            primary, secondary = (previous, entry) if previous.boxes else (entry, previous)
            warning = tr(
                "{label_file} labels it too, differently.", label_file=secondary.label_file
            )
            selected[entry.image] = replace(primary, warning=warning)
    return selected.values()


def _strip_names(boxes: list[NamedBox]) -> list[NamedBox]:
    return [box._replace(name="") for box in boxes]
