"""Resolution of the box layout of each group, from the data or the `layout` option."""

from collections.abc import Sequence
from dataclasses import replace

from app.domain.datasets import Dataset, ImportOptions, Interpretation, Problem, Question
from app.formats.common.layouts import LayoutGroup, find_fitting_layouts, mark_normalized
from app.formats.common.roles import replace_layout
from app.formats.directory_scan import format_file_names
from yolocore.language import tr

_MIN_CHECKED_BOXES = 10
NO_BOXES = "none"  # the `layout` value for numbers that are not boxes


def resolve_layouts(
    options: ImportOptions,
    groups: Sequence[tuple[Dataset, LayoutGroup]],
    datasets: Sequence[Dataset],
) -> None:
    """Convert each of `groups` to its most likely layout, and add a question if it is ambiguous."""
    groups = [(dataset, group) for dataset, group in groups if group.entries]
    for _, group in groups:
        if mark_normalized(group):
            files = list(
                dict.fromkeys(entry.label_file for entry in group.entries if entry.is_normalized)
            )
            group.notes.append(
                tr(
                    "The numbers in {names} were read as fractions of the image size, not pixels.",
                    names=format_file_names(files),
                )
            )
    labelled_count = sum(len(dataset.entries) for dataset in datasets)
    questions = [
        (*pair, pair[1].build_question() if pair[1].get_box_entries() else None) for pair in groups
    ]
    outliers = [
        group for _, group, question in questions if _is_outlier(group, question, labelled_count)
    ]
    ambiguous = [group for _, group, question in questions if question and group not in outliers]
    retained = [(dataset, group) for dataset, group in groups if group not in outliers]
    for dataset, group, question in questions:
        if ambiguous and group in outliers:  # the option applies to the main dataset
            _exclude_group(dataset, group, retained)
            continue
        # `options.layout` applies to the ambiguous groups, or to all if none is ambiguous.
        if options.layout and (question or not (ambiguous or outliers)):
            question = question or group.build_default_question()
            question = replace(question, selected=options.layout, is_resolved=True)
        if question and group.has_inferred_columns:
            question = _add_skip_option(question, group, group in outliers, bool(options.layout))
        dataset.questions += [question] if question else []
        if question and question.selected == NO_BOXES:
            _exclude_group(dataset, group, retained)
            continue
        dataset.notes += group.notes
        if question is None:
            _warn_if_boxes_invalid(group)
            continue
        group.apply_layout(question.selected)
        if group.columns:
            is_displayed = dataset.columns is group.columns
            roles = replace_layout(group.columns.roles, question.selected)
            group.columns = replace(group.columns, roles=roles)
            dataset.columns = group.columns if is_displayed else dataset.columns


def _is_outlier(group: LayoutGroup, question: Question | None, labelled_count: int) -> bool:
    """Return whether `group` is an unresolved inference for under half of `labelled_count`."""
    is_unresolved = question is not None and not question.is_resolved
    return is_unresolved and group.has_inferred_columns and 2 * len(group.entries) < labelled_count


def _add_skip_option(
    question: Question, group: LayoutGroup, is_outlier: bool, is_answered: bool
) -> Question:
    """Add `NO_BOXES` to `question`, and select it for an outlier or if no layout fits."""
    question = replace(
        question,
        interpretations=[*question.interpretations, Interpretation(NO_BOXES, tr("No boxes"))],
    )
    if is_outlier:
        name = group.entries[0].label_file.name
        question = replace(question, text=tr("{name} is in an unknown layout.", name=name))
    if not is_answered and (is_outlier or not find_fitting_layouts(*group.count_invalid_boxes())):
        return replace(question, selected=NO_BOXES, is_resolved=True)
    return question


def _warn_if_boxes_invalid(group: LayoutGroup) -> None:
    box_count, invalid_counts = group.count_invalid_boxes()
    if box_count >= _MIN_CHECKED_BOXES and 2 * invalid_counts[group.layout] > box_count:
        warning = tr(
            "Most of this set's boxes do not fit their images, which may have been resized."
        )
        for entry in group.entries:
            entry.warning = entry.warning or warning


def _exclude_group(
    dataset: Dataset, group: LayoutGroup, retained: Sequence[tuple[Dataset, LayoutGroup]]
) -> None:
    files = dict.fromkeys(entry.label_file for entry in group.entries)
    dataset.entries = [entry for entry in dataset.entries if entry.label_file not in files]
    dataset.unread += files
    if not dataset.entries:
        dataset.notes.clear()  # they described the excluded boxes
    elif others := [other for owner, other in retained if owner is dataset and other is not group]:
        dataset.is_inferred = any(other.has_inferred_columns for other in others)
        if dataset.columns is group.columns:
            dataset.columns = others[0].columns
    message = tr(
        "Not read: it is not clear that the numbers in {names} are boxes, or in which layout.",
        names=format_file_names(list(files)),
    )
    dataset.problems.append(Problem(next(iter(files)), message))
