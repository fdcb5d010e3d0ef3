"""What the page, the report and the command line all say about a summary."""

from collections import defaultdict

import numpy as np

from app.domain.results import Provenance
from app.services.analysis.counts import CountSummary
from app.services.analysis.groups import get_listed_classes
from yolocore.evaluation.count_intervals import CountEstimate
from yolocore.language import tr, tr_n


def format_range(total: CountEstimate) -> str:
    if total.low is None:
        return ""
    return tr("exact") if total.low == total.high else f"{total.low:,} – {total.high:,}"


def describe_missing_ranges(summary: CountSummary) -> list[str]:
    """A sentence for each reason why some classes have no range."""
    listed, names = get_listed_classes(summary), defaultdict(list)
    for class_index in listed:
        if reason := summary.totals[class_index].reason:
            names[reason].append(summary.class_names[class_index])
    return [
        tr("There is no range. {reason}", reason=reason)
        if len(classes) == len(listed)
        else tr("No range for {classes}. {reason}", classes=", ".join(classes), reason=reason)
        for reason, classes in names.items()
    ]


def format_image_counts(summary: CountSummary, index: int) -> str:
    """Return what one photo holds, such as "3 deer, 1 fox"."""
    counts, names = summary.counts[index], summary.class_names
    class_indices = sorted(
        (n for n in summary.filter.classes if counts[n]), key=lambda n: -counts[n]
    )
    return ", ".join(f"{counts[n]:,} {names[n]}" for n in class_indices) or tr("Nothing found")


def describe_range_basis(summary: CountSummary) -> str:
    """Return a sentence on where the ranges come from, or "" if there are none."""
    if not summary.image_count or all(total.low is None for total in summary.totals.values()):
        return ""
    if summary.checked_count == summary.image_count:
        return tr("Every photo has been checked, so the totals are exact.")
    if summary.uses_sample:
        return tr_n(
            "The totals and their 95% ranges are estimated from {count:,} photo that was "
            "drawn at random and checked, so they hold for photos unlike the model's own too. "
            "A range is wide at first, and narrows as more are checked.",
            "The totals and their 95% ranges are estimated from {count:,} photos that were "
            "drawn at random and checked, so they hold for photos unlike the model's own too. "
            "A range is wide at first, and narrows as more are checked.",
            len(summary.sample),
        )
    return tr(
        "The 95% ranges come from the model's errors on its validation images. These photos were "
        "compared with those, and are like them."
    )


def format_check_status(summary: CountSummary, index: int) -> str:
    """Return whether an image is labelled, checked or only edited, or "" for none of these."""
    if not summary.provenance[index]:
        return ""
    if not summary.is_checked[index]:
        return tr("Edited")
    labels = summary.table.manual_labels[index]
    if labels.has_crowd:
        return tr("Labelled; a crowd counts as one")
    return tr("Labelled") if labels.provenance is Provenance.LABEL else tr("Checked")


def format_provenance(provenance: int) -> str:
    return tr("Model") if provenance == Provenance.MODEL else tr("Person")


def get_total_heading(summary: CountSummary) -> str:
    """Return the heading of the totals, which a sample makes differ from the number of boxes."""
    return tr("Estimated") if summary.is_estimated else tr("Total")


def describe_omitted_images(summary: CountSummary) -> list[str]:
    """Return a sentence for each kind of file that is in no figure."""
    notes = [*summary.table.notes, describe_unreadable(len(summary.unreadable_indices))]
    if count := summary.pending_count:
        notes.append(
            tr_n(
                "{count:,} photo has not been counted yet.",
                "{count:,} photos have not been counted yet.",
                count,
            )
        )
    return list(filter(None, [*notes, describe_unlabelled(summary)]))


def describe_tiling(tiled_count: int) -> str:
    note = tr_n(
        "{count:,} photo is far larger than the model's training images, and was counted in "
        "tiles, since that found more.",
        "{count:,} photos are far larger than the model's training images, and were counted in "
        "tiles, since that found more.",
        tiled_count,
    )
    return note if tiled_count else ""


def describe_method(summary: CountSummary) -> list[str]:
    """Return the sentences that accompany the totals in every output."""
    notes = [describe_range_basis(summary), *describe_missing_ranges(summary)]
    if any(summary.totals[index].reason for index in get_listed_classes(summary)):
        notes += [tr("Check a sample on the Detect page to get one.")] * (not summary.uses_sample)
    return list(filter(None, [describe_tiling(summary.tiled_count), *notes]))


def describe_unlabelled(summary: CountSummary) -> str:
    note = tr_n(
        "{count:,} photo is not labelled, and is left out as there is no model.",
        "{count:,} photos are not labelled, and are left out as there is no model.",
        summary.unlabelled_count,
    )
    return note if summary.unlabelled_count else ""


def describe_unreadable(count: int) -> str:
    note = tr_n(
        "{count:,} photo could not be read, and is left out.",
        "{count:,} photos could not be read, and are left out.",
        count,
    )
    return note if count else ""


def describe_undated(summary: CountSummary) -> str:
    undated = int((summary.is_counted & np.isnat(summary.capture_times)).sum())
    note = tr_n(
        "{count:,} photo does not say when it was taken, and is left out here.",
        "{count:,} photos do not say when they were taken, and are left out here.",
        undated,
    )
    return note if undated else ""
