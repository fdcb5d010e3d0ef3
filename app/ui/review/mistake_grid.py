"""A grid of mistake crops. Each can be opened in Label or replaced by the prediction."""

from collections import Counter
from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from app.domain.mistakes import Mistake, MistakeKind
from app.services.labelling import edits
from app.services.review.mistakes import accept_model_version
from app.state.qt_images import ThumbnailKey, expand_box
from app.state.session import Session
from app.ui.actions import ActionId, bind_actions
from app.ui.common import widgets as w
from app.ui.common.marks import Mark
from app.ui.common.theme import get_theme
from app.ui.common.tile_grid import Tile, TileGrid
from app.ui.shell import Shell
from yolocore.language import tr


class MistakeGrid(QWidget):
    def __init__(self, shell: Shell, session: Session, kind_names: dict[MistakeKind, str]) -> None:
        super().__init__()
        self._shell, self._session, self._kind_names = shell, session, kind_names
        self._mistakes: Sequence[Mistake] = []
        self.visible_mistakes: list[Mistake] = []
        self._accepted: set[Mistake] = set()
        self._predicate: Callable[[Mistake], bool] = lambda mistake: True
        self.kinds: w.ComboBox[MistakeKind | None] = w.ComboBox(
            tr("Kind of mistake"), {None: ""}, self._apply_filter
        )
        self.kinds.setMinimumContentsLength(15)
        self._clear_filter_button = w.allow_shrinking(
            w.make_button(
                tr("Show all"), lambda: self.set_filter("", lambda mistake: True), "close", "link"
            )
        )
        self.grid = TileGrid(tr("Mistakes"), shell.jobs, tile_size=150, caption_lines=2)
        self.open_button = w.make_button(
            tr("Open in Label"), lambda: self._open_mistake(min(self.grid.selected))
        )
        self.accept_button = w.make_button(
            tr("Take the model's version (E)"), self._accept_predictions
        )
        legend = w.ElidedLabel(tr("The model's box is dashed."), "muted")
        footer = w.make_row((legend, 1), self.open_button, self.accept_button)
        self.setLayout(
            w.make_column(
                w.make_row(self.kinds, (self._clear_filter_button, 1), w.STRETCH),
                (self.grid, 1),
                footer,
                gap=6,
            )
        )
        self._clear_filter_button.hide()
        bind_actions(self.grid, {ActionId.ACCEPT: self._accept_predictions})
        self.grid.activated.connect(self._open_mistake)
        self.grid.selection_changed.connect(self._update_buttons)
        self._apply_filter()

    def show_mistakes(self, mistakes: Sequence[Mistake], empty_text: str) -> None:
        self._mistakes, self._accepted, self.grid.empty_text = mistakes, set(), empty_text
        self.set_filter("", lambda mistake: True)

    def set_filter(self, title: str, predicate: Callable[[Mistake], bool]) -> None:
        self._predicate = predicate
        self._clear_filter_button.setText(w.escape_mnemonics(title))
        self._clear_filter_button.setVisible(bool(title))
        self.kinds.set_value(None)
        self._apply_filter()

    def _apply_filter(self) -> None:
        matches = list(filter(self._predicate, self._mistakes))
        counts = Counter(mistake.kind for mistake in matches)
        names: dict[MistakeKind | None, str] = {
            kind: f"{name} ({counts[kind]:,})" for kind, name in self._kind_names.items()
        }
        self.kinds.set_options({None: tr("All kinds ({count:,})", count=len(matches)), **names})
        self.visible_mistakes = [
            mistake for mistake in matches if self.kinds.value in (None, mistake.kind)
        ]
        self.grid.set_tiles(len(self.visible_mistakes), self._make_tile)

    def _make_tile(self, index: int) -> Tile:
        mistake, classes = self.visible_mistakes[index], self._session.classes
        boxes = [
            (box, box is mistake.detection)
            for box in (mistake.label, mistake.detection)
            if box and box.class_id in classes
        ]
        marks = [
            Mark(box.xyxy, classes[box.class_id].color, dashed=is_prediction)
            for box, is_prediction in boxes
        ]
        x1s, y1s, x2s, y2s = zip(
            *(box.xyxy for box in (mistake.label, mistake.detection) if box), strict=True
        )
        region = expand_box((min(x1s), min(y1s), max(x2s), max(y2s)), mistake.size_wh)
        names = "\n→ ".join(dict.fromkeys(classes[box.class_id].name for box, _ in boxes))
        caption = names if "\n" in names else f"{names}\n{self._kind_names[mistake.kind]}"
        cutout = ThumbnailKey(mistake.path, mistake.size_wh, region, self._session.intensity)
        return Tile(
            cutout,
            marks,
            *((tr("Changed"), get_theme().success) if mistake in self._accepted else (caption, "")),
        )

    def _update_buttons(self) -> None:
        for button in (self.open_button, self.accept_button):
            w.set_enabled(
                button, disabled_reason=None if self.grid.selected else tr("Select a crop first.")
            )

    def _open_mistake(self, index: int) -> None:
        self._shell.image_requested.emit(
            self.visible_mistakes[index].image_id, self.visible_mistakes[index].xyxy
        )

    def _accept_predictions(self) -> None:
        selected = [
            self.visible_mistakes[index]
            for index in self.grid.selected
            if self.visible_mistakes[index] not in self._accepted
        ]
        store = self._session.store
        if selected and self._session.apply_edit(
            lambda: edits.merge_edits(
                *(accept_model_version(store, mistake) for mistake in selected)
            )
        ):
            self._accepted.update(selected)
            self.grid.refresh()
