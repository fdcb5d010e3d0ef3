"""The `import`, `stats` and `export` commands."""

import gc
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from app.cli.console import Console
from app.domain.datasets import ImportOptions, Problem
from app.domain.labels import ImageState, Split
from app.services.exchange.dataset_export import export_project
from app.services.exchange.dataset_import import commit_import, preview_import
from app.services.exchange.preview import ImportPreview, collect_notes
from app.services.exchange.questions import describe_resolutions, require_resolved
from app.services.project.projects import open_project
from app.services.project.statistics import read_statistics
from yolocore.errors import InputError

_MAX_PRINTED_PROBLEMS = 50
_COUNT_KEYS = ("dropped", "clipped", "outlines", "turned", "duplicates", "unfinished")
_FILE_KINDS = ("images", "labels", "clips", "unsupported", "clutter", "unread")


def import_dataset(options: Namespace, console: Console) -> None:
    if not options.source.exists():
        raise InputError(f"{options.source} does not exist.")
    import_options = ImportOptions(
        **{field.name: getattr(options, field.name) for field in fields(ImportOptions)}
    )
    with _suspend_gc(), open_project(options.project, create=True) as project:
        preview = preview_import(project, options.source, import_options, console.progress)
        require_resolved(preview)
        imported_images = commit_import(
            project,
            preview,
            mark_empty=options.mark_empty,
            replace_labels=options.replace,
            progress=console.progress,
        )
    problems = preview.problems
    if not options.replace:
        message = (
            "The project has other labels for it, which were kept. --replace takes the new ones."
        )
        problems = problems + [Problem(image.file.path, message) for image in preview.conflicts]
    record = {
        "images": len(imported_images),
        "boxes": sum(len(image.boxes) for image in imported_images),
        **{kind: int(preview.counts[kind]) for kind in _COUNT_KEYS},
        "format": preview.format and preview.format.name,
        "formats": [label_format.name for label_format in preview.formats],
        "files": {kind: preview.files[kind] for kind in _FILE_KINDS},
        "unread": list(map(str, preview.unread)),
        "clips": list(map(str, preview.clips)),
    }
    messages = [
        *collect_notes(preview),
        *describe_resolutions(preview),
        *_describe_unlabelled(preview, options.mark_empty),
    ]
    _print_report(console, "Imported", record, problems, messages)


@contextmanager
def _suspend_gc() -> Iterator[None]:
    """Disable GC. Boxes form no cycles, and scanning a million takes 10% of the import time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _describe_unlabelled(preview: ImportPreview, mark_empty: bool) -> list[str]:
    uncertain_count = sum(
        image.file.path in preview.possibly_labelled for image in preview.unlabelled
    )
    if uncertain_count:
        return [
            f"{_format_count(uncertain_count, 'image')} stayed unlabelled, and may have labels "
            "in files that were not read or matched."
        ]
    if preview.maybe_empty_count and not mark_empty:
        return [
            f"{_format_count(preview.maybe_empty_count, 'image')} came without labels. If there is "
            "nothing to find in them, import again with --mark-empty."
        ]
    return []


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('x') else 's'}"


def export_dataset(options: Namespace, console: Console) -> None:
    with open_project(options.project, edit=False) as project:
        report = export_project(project, options.out, options.format, console.progress)
    _print_report(
        console,
        "Exported",
        {"images": report.images, "boxes": report.boxes},
        report.problems,
        report.notes,
    )


def show_statistics(options: Namespace, console: Console) -> None:
    with open_project(options.project, edit=False) as project:
        counts = read_statistics(project)
    classes = {
        label_class.name: counts.count_boxes(label_class.id) for label_class in counts.classes
    }
    splits = {split.value: counts.count_in_split(split) for split in Split}
    states = {state.value: counts.count_in_state(state) for state in ImageState}
    image_count, box_count = counts.images.total(), counts.boxes.total()
    record = {
        "images": image_count,
        "boxes": box_count,
        "classes": [{"name": name, "boxes": boxes} for name, boxes in classes.items()],
        "splits": splits,
        "states": states,
    }
    lines = [f"{_format_count(image_count, 'image')}, {_format_count(box_count, 'box')}"]
    lines += [
        ", ".join(f"{count:,} {name}" for name, count in group.items())
        for group in (states, splits)
    ]
    console.print_result(
        record, "\n".join([*lines, *(f"{boxes:>9,}  {name}" for name, boxes in classes.items())])
    )


def print_problems(console: Console, problems: Sequence[Problem], messages: Sequence[str]) -> None:
    """Print the first `_MAX_PRINTED_PROBLEMS` of `problems`, then `messages`, to standard error."""
    for problem in problems[:_MAX_PRINTED_PROBLEMS]:
        console.print_message(str(problem))
    if (omitted_count := len(problems) - _MAX_PRINTED_PROBLEMS) > 0:
        console.print_message(
            f"… and {_format_count(omitted_count, 'more problem')}. "
            "`import` and `export` list all with --json."
        )
    console.print_message("\n".join(messages))


def _print_report(
    console: Console,
    verb: str,
    record: dict[str, Any],
    problems: Sequence[Problem],
    messages: list[str],
) -> None:
    print_problems(console, problems, messages)
    problem_records = [problem.as_record() for problem in problems]
    images, boxes = _format_count(record["images"], "image"), _format_count(record["boxes"], "box")
    summary = f"{verb} {images} and {boxes}."
    console.print_result(record | {"problems": problem_records, "notes": messages}, summary)
