"""The Label page's View menu: zoom, names, brightness and contrast. It changes no data."""

from PySide6.QtWidgets import QMenu, QWidget, QWidgetAction

from app.ui.actions import ActionId, bind_actions
from app.ui.canvas.canvas import Canvas
from app.ui.common import widgets as w
from yolocore.language import tr

_ZOOM_STEP = 1.4


class ViewMenu(QMenu):
    """`names_button` belongs in the footer. It appears while names are hidden, and shows them."""

    def __init__(self, canvas: Canvas, page: QWidget) -> None:
        super().__init__()
        self._canvas = canvas
        self.actions_by_id = actions = bind_actions(
            page,
            {
                ActionId.FIT: canvas.fit_image,
                ActionId.ZOOM_IN: lambda: canvas.zoom_by(_ZOOM_STEP),
                ActionId.ZOOM_OUT: lambda: canvas.zoom_by(1 / _ZOOM_STEP),
                ActionId.KEEP_ZOOM: self._apply_settings,
                ActionId.HIDE_NAMES: self._apply_settings,
            },
        )
        self.names_button = w.make_button(
            tr("Names are hidden (H)"), actions[ActionId.HIDE_NAMES].trigger, "view", "link"
        )
        self.names_button.hide()
        self.addActions(
            [actions[ActionId.FIT], actions[ActionId.KEEP_ZOOM], actions[ActionId.HIDE_NAMES]]
        )
        self._tone = [
            w.make_slider(name, -100, 100, 0) for name in (tr("Brightness"), tr("Contrast"))
        ]
        for slider in self._tone:
            slider.valueChanged.connect(self._apply_settings)
            holder, name = QWidgetAction(self), w.make_label(slider.accessibleName(), "muted")
            holder.setDefaultWidget(w.make_frame(w.make_column(name, slider, margin=8, gap=2)))
            self.addAction(holder)
        w.add_menu_entries(self, [(tr("Reset brightness and contrast"), self._reset_tone)])

    @property
    def keeps_zoom(self) -> bool:
        return self.actions_by_id[ActionId.KEEP_ZOOM].isChecked()

    def _apply_settings(self) -> None:
        self._canvas.show_names = not self.actions_by_id[ActionId.HIDE_NAMES].isChecked()
        self.names_button.setVisible(not self._canvas.show_names)
        self._canvas.set_tone(self._tone[0].value(), self._tone[1].value())

    def _reset_tone(self) -> None:
        for slider in self._tone:
            slider.setValue(0)
