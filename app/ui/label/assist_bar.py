"""The Label page's controls for model assistance."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QSignalBlocker, Qt
from PySide6.QtWidgets import QMenu, QWidget

from app.domain.datasets import Problem
from app.domain.labels import SuggestionSource
from app.domain.selection import Selection
from app.services.datasets.validation import WITHHELD_REASON
from app.services.system.foundation import has_foundation
from app.services.system.model_queue import Priority
from app.ui.commands.foundation import ensure_foundation
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.label.editor import LabelEditor
from app.ui.label.help_offer import HelpOffer
from app.ui.shell import OpenProject, Shell
from app.ui.train.initial_weights import InitialWeights
from app.workers.jobs import Job
from yolocore.language import tr, tr_n
from yolocore.training.settings import TrainOptions


class AssistBar(QObject):
    """`strip` and `offer` go under the canvas, and `menu_button` in the toolbar."""

    def __init__(
        self, shell: Shell, project: OpenProject, editor: LabelEditor, page: QWidget
    ) -> None:
        super().__init__(page)
        self._shell, self._session, self._assistant = shell, project.session, project.assistant
        menu = QMenu()
        self.suggest = menu.addAction(tr("Suggest boxes"))
        self.learn = menu.addAction(tr("Learn while I label"))
        for action, slot in (
            (self.suggest, self._assistant.set_suggesting),
            (self.learn, self._set_learning),
        ):
            action.setCheckable(True)
            action.triggered.connect(slot)
        self.find_similar = menu.addAction(tr("Find objects like my boxes…"))
        self.find_similar.triggered.connect(lambda: self._ensure_foundation(lambda: None))
        self.best_next = menu.addAction(tr("Best next first"))
        self.best_next.triggered.connect(lambda: self._rank_images())
        menu.setToolTipsVisible(True)
        self.menu_button = w.make_menu_button(tr("Model help"), menu, "spark")

        self.text = w.ElidedLabel()
        self.amount = w.make_slider(tr("Show fewer or more suggestions"), 5, 95, 50)
        self.amount.setFixedWidth(110)
        self.amount.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.amount.valueChanged.connect(
            lambda value: self._session.set_min_score((100 - value) / 100)
        )
        self._accept = w.make_button(
            tr("Accept all (Enter)"), editor.accept_and_advance, role="primary"
        )
        self._reject = w.make_button(tr("Reject all"), editor.reject_and_advance)
        self.status = w.ElidedLabel(role="muted")
        fewer, more = w.make_label(tr("Fewer"), "muted"), w.make_label(tr("More"), "muted")
        self.strip = w.make_frame(
            w.make_column(
                w.make_row(
                    4, (self.text, 1), fewer, self.amount, more, 6, self._reject, self._accept
                ),
                w.make_row(4, (self.status, 1)),
                margin=5,
                gap=0,
            ),
            "banner",
        )
        self.strip.setParent(page)
        self.offer = HelpOffer(shell, project.session, self._start_helping)
        self._slider_widgets = fewer, self.amount, more
        self._initial_weights = InitialWeights(shell, project.session, page)
        self._key = shell.settings.make_path_key("learning", project.session.project.directory)

        self._session.content_changed.connect(self._update_controls)
        self._assistant.changed.connect(self._update_controls)
        editor.box_drawn.connect(self._offer_help)
        if shell.settings.get(self._key, False) and self._initial_weights.is_ready("n"):
            self._set_learning(True)
        self._update_controls()

    def _offer_help(self) -> None:
        if not (has_foundation() and self._assistant.training_options):
            self.offer.show_once()

    def _start_helping(self) -> None:
        def start_helping() -> None:
            if self._session.selection == Selection() and not self._session.tracked_frame:
                self._rank_images(keeps_image=True)
            self._set_learning(True)

        self._ensure_foundation(start_helping)

    def _ensure_foundation(self, on_ready: Callable[[], object]) -> None:
        reason = tr("From a box or two, Boxwright suggests the other objects that look like them.")
        ensure_foundation(self._shell, self.strip, reason, on_ready)

    def _set_learning(self, enabled: bool) -> None:
        def start_learning(weights: Path | None) -> None:
            self._shell.settings.set(self._key, True)
            self._assistant.set_learning(TrainOptions(weights))
            self._shell.notice.emit(
                tr("The model learns in the background. It needs at least eight labelled images.")
            )

        self._shell.settings.set(self._key, False)
        self._assistant.set_learning(None)
        if enabled:
            self._initial_weights.resolve_path("n", start_learning)

    def _rank_images(self, keeps_image: bool = False) -> None:
        """List the unlabelled images by value. With `keeps_image`, the others stay before them."""
        session = self._session
        model = self._assistant.model if self._assistant.class_ids else None
        skipped: list[Problem] = []

        def rank(job: Job) -> list[int]:
            from app.services.assist.active_learning import rank_unlabelled_images
            from app.services.inference.predictors import open_detector

            return rank_unlabelled_images(
                session.project,
                open_detector(model) if model else None,
                job.progress,
                skipped.append,
            )

        def on_ranked(ids: list[int]) -> None:
            if keeps_image:
                if session.selection != Selection():  # the user has chosen a list meanwhile
                    return
                current_ids = [session.image.id] if session.image else []
                later_ids = [id_ for id_ in ids if id_ not in current_ids]
                moved = {*current_ids, *later_ids}
                ids = (
                    [id_ for id_ in session.image_ids if id_ not in moved] + current_ids + later_ids
                )
            session.set_selection(Selection(only=tuple(ids), title=tr("Best next")))
            if not keeps_image:
                session.show_image(next(iter(ids), None))
            if skipped:
                text = tr_n(
                    "{count:,} image could not be read, and is left out.",
                    "{count:,} images could not be read, and are left out.",
                    len(skipped),
                )
                dialogs.show_message(
                    self.strip, f"{text}\n\n{skipped[0]}", dialogs.format_problems(skipped)
                )

        self._shell.jobs.start(
            self,
            rank,
            on_ranked,
            title=tr("Best next"),
            priority=Priority.LONG if keeps_image else Priority.REQUESTED,
        )

    def _update_controls(self) -> None:
        session, assistant = self._session, self._assistant
        self.suggest.setChecked(assistant.is_suggesting)
        self.learn.setChecked(assistant.training_options is not None)
        self.find_similar.setVisible(not has_foundation())
        is_similar = assistant.source is SuggestionSource.SIMILAR
        count, image = len(session.model_suggestions), session.image
        # It stays visible while a model suggests, so that the canvas keeps its size.
        is_active = assistant.is_suggesting and bool(
            is_similar or assistant.class_ids or (assistant.card and session.tracked_frame)
        )
        self.strip.setVisible(is_active or bool(count) or bool(assistant.training_options))
        is_withheld = bool(not count and is_active and image and assistant.is_withheld(image))
        hint = tr(WITHHELD_REASON) if is_withheld else self._format_summary(count)
        self.text.setText(hint)
        self.text.setToolTip(w.format_tooltip(hint))
        for widget in self._slider_widgets:
            widget.setVisible(bool(count) or not is_withheld)
        for button in (self._reject, self._accept):
            button.setVisible(not session.tracked_frame)  # a clip has its own
            w.set_enabled(button, disabled_reason=None if count else tr("No suggestions here"))
        keys = tr("Click one, then E accepts and X rejects") if count else ""
        self.status.setText("  ·  ".join(filter(None, (keys, *self._describe_activity(is_active)))))
        with QSignalBlocker(self.amount):
            self.amount.setValue(round(100 - 100 * session.min_score))

    def _describe_activity(self, is_suggesting: bool) -> tuple[str, str]:
        """Return where the suggestions come from, and when the model learns next."""
        assistant, learning = self._assistant, ""
        is_similar = assistant.source is SuggestionSource.SIMILAR
        source = tr("From your boxes") if is_similar else tr("From the model")
        if assistant.is_learning:
            learning = tr("The model is learning now")
        elif count := assistant.remaining_count:
            learning = tr_n(
                "The model learns after {count:,} more image",
                "The model learns after {count:,} more images",
                count,
            )
        return source * is_suggesting, learning

    def _format_summary(self, count: int) -> str:
        if count:
            return tr("{count:,} suggested", count=count)
        if self._assistant.similar.is_searching and self._session.classes:
            return tr("Looking for objects like your boxes…")
        if self._assistant.source is SuggestionSource.SIMILAR and not self._session.classes:
            return tr("Draw a box on one object, and Boxwright looks for more like it.")
        if not self._session.tracked_frame:
            return tr("No suggestions here")
        if not self._session.classes:
            return tr("Draw and name one object, and the model looks for more of its class.")
        if not self._assistant.class_ids:
            return tr("No suggestions: the model knows none of your classes until you train it.")
        return tr("No new objects suggested here")
