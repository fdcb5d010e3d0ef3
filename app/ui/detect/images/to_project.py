"""Transfer of a batch's images to the open project."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from app.domain.results import Provenance
from app.services.inference.batch import ImageBatch
from app.services.inference.project_transfer import (
    TransferResult,
    transfer_corrections,
    transfer_prediction,
)
from app.services.reporting import messages
from app.state.session import Session
from app.ui.common import dialogs
from app.ui.shell import Shell
from yolocore.language import tr, tr_n


def send_image(
    shell: Shell, owner: QWidget, session: Session, batch: ImageBatch, index: int
) -> None:
    """Add the image `index` with its corrected boxes, or else with the model's suggestions."""

    def on_sent(_: object) -> None:
        shell.notice.emit(tr("The photo is in the project, with its boxes as suggestions."))

    table = batch.take_snapshot()
    if not (labels := table.manual_labels.get(index)):
        shell.jobs.start(
            owner, lambda job: transfer_prediction(session.project, table, index), on_sent
        )
    elif labels.provenance is Provenance.CORRECTION:
        add_as_labels(shell, owner, session, batch, [index])
    else:
        shell.notice.emit(tr("The photo and its boxes are in the project already."))


def add_as_labels(
    shell: Shell, owner: QWidget, session: Session, batch: ImageBatch, indices: Sequence[int]
) -> None:
    def apply_result(result: TransferResult) -> None:
        if session.apply_edit(result.edit) or not result.edit.changes:
            dialogs.show_message(
                owner, _describe_result(result), dialogs.format_problems(result.problems)
            )

    shell.jobs.start(
        owner,
        lambda job: transfer_corrections(session.project, batch, indices, job.progress),
        apply_result,
        title=tr("Adding images"),
    )


def _describe_result(result: TransferResult) -> str:
    labelled = tr_n(
        "{count:,} photo joined the project as labelled. Train again to learn from it.",
        "{count:,} photos joined the project as labelled. Train again to learn from them.",
        result.labelled_count,
    )
    unfinished = tr_n(
        "{count:,} photo joined as unfinished, since it was not checked for all of the "
        "project's classes.",
        "{count:,} photos joined as unfinished, since they were not checked for all of the "
        "project's classes.",
        result.unfinished_count,
    )
    unchanged = tr_n(
        "{count:,} photo already has labels in the project, which stay as they are.",
        "{count:,} photos already have labels in the project, which stay as they are.",
        result.unchanged_count,
    )
    counts = (
        result.labelled_count,
        result.unfinished_count,
        result.unchanged_count,
        len(result.problems),
    )
    lines = (labelled, unfinished, unchanged, messages.describe_unreadable(len(result.problems)))
    return "\n".join(line for line, count in zip(lines, counts, strict=True) if count)
