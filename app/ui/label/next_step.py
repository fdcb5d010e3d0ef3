"""The text and button under the image list that suggest the next step."""

from collections import Counter
from collections.abc import Callable

from PySide6.QtWidgets import QFrame

from app.domain.labels import ImageState
from app.services.system.foundation import has_foundation
from app.ui.common import widgets as w
from app.ui.shell import OpenProject, Page, Shell
from yolocore.language import tr, tr_n

_MIN_IMAGES_TO_FIND = 3
_MIN_IMAGES_TO_TRAIN = 20  # labelled images


class NextStep(QFrame):
    def __init__(
        self, shell: Shell, project: OpenProject, show_unlabelled: Callable[[], object]
    ) -> None:
        super().__init__()
        self._project = project
        self._counts: Counter[ImageState] = Counter()
        self.text = w.make_label(wrap=True)
        self.train = w.make_button(
            tr("Go to Train"), lambda: shell.page_requested.emit(Page.TRAIN), "train", "primary"
        )
        self.unlabelled = w.make_button(tr("Next unlabelled (G)"), show_unlabelled)
        self.detect = w.make_button(
            tr("Go to Detect"), lambda: shell.page_requested.emit(Page.DETECT), "detect"
        )
        self.setLayout(w.make_column(self.text, self.train, self.detect, self.unlabelled, gap=6))
        self.hide()
        project.assistant.changed.connect(self._update_controls)
        project.session.content_changed.connect(self._update_controls)

    def set_counts(self, counts: Counter[ImageState]) -> None:
        self._counts = counts
        self._update_controls()

    def _update_controls(self) -> None:
        session, model = self._project.session, self._project.assistant.model
        has_trained = bool(model and model.is_relative_to(session.project.directory))
        done, remaining = self._counts[ImageState.LABELLED], self._counts[ImageState.UNLABELLED]
        should_train = not has_trained and done >= _MIN_IMAGES_TO_TRAIN
        is_finished = done > 0 and not remaining and not self._counts[ImageState.UNFINISHED]
        can_suggest = has_trained and remaining > 0
        can_find_similar = not has_trained and done >= _MIN_IMAGES_TO_FIND and has_foundation()
        if is_finished:
            text = tr("Every image is labelled. Detect counts your labels.")
        elif should_train:
            text = tr("That is enough to train a model, which will then suggest boxes.")
        elif can_find_similar:
            text = tr(
                "Detect can now count objects like your boxes. Label photos that differ from "
                "each other, and it misses fewer."
            )
        else:
            text = tr_n(
                "The model can suggest boxes on {count:,} more image.",
                "The model can suggest boxes on {count:,} more images.",
                remaining,
            )
        self.text.setText(text)
        self.train.setVisible(should_train)
        self.detect.setVisible(is_finished or can_find_similar)
        self.unlabelled.setVisible(can_suggest)
        # A clip's first frames are near copies, so their number says little.
        is_within_clip = bool(session.tracked_frame) and remaining > 0
        has_step = should_train or can_find_similar or is_finished or can_suggest
        self.setVisible(has_step and not is_within_clip)
