"""The Train page's collapsible settings. Each declares its bounds and help text together."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from app.ui.common import widgets as w
from app.ui.shell import Shell
from app.ui.train.initial_weights import PUBLISHED, RANDOM, InitialWeights, prompt_model_file
from yolocore.language import tr, tr_noop
from yolocore.loss.settings import LossSettings
from yolocore.model.spec import SizeName
from yolocore.training.settings import TrainOptions

_SIZE_NAMES: dict[SizeName, str] = {
    "n": tr_noop("Tiny"),
    "s": tr_noop("Small"),
    "m": tr_noop("Medium"),
    "l": tr_noop("Large"),
    "x": tr_noop("Largest"),
}
_FILE = "file"
_LOSS_NUMBERS = {  # name: (title, help, minimum, maximum, step)
    "box_gain": (
        tr_noop("Box gain"),
        tr_noop("The weight of lbox, the error in where boxes lie."),
        0,
        10,
        0.01,
    ),
    "obj_gain": (
        tr_noop("Object gain"),
        tr_noop("The weight of lobj, the error in whether there is an object."),
        0,
        100,
        0.1,
    ),
    "cls_gain": (
        tr_noop("Class gain"),
        tr_noop("The weight of lcls, the error in which class an object has."),
        0,
        100,
        0.05,
    ),
    "gr": (
        tr_noop("Score follows fit"),
        tr_noop(
            "At 1, the model learns to give a loose box a lower score. At 0, every box on an "
            "object should score in full. YOLOv5 calls this gr."
        ),
        0,
        1,
        0.1,
    ),
    "alpha_iou": (
        tr_noop("Work on close boxes"),
        tr_noop(
            "A higher value makes lbox care more for boxes that are nearly right, so that they "
            "come to fit tightly. It is the share of α-IoU in lbox."
        ),
        0,
        1,
        0.1,
    ),
    "label_smoothing": (
        tr_noop("Label smoothing"),
        tr_noop("Makes the model less sure of classes. It can help where labels have mistakes."),
        0,
        0.9,
        0.05,
    ),
    "anchor_ratio_limit": (
        tr_noop("Anchor ratio limit"),
        tr_noop("How far a box's width or height may differ from an anchor's to be learned by it."),
        1.1,
        50,
        0.5,
    ),
}
_LOSS_FLAGS = {
    "autobalance": (
        tr_noop("Balance the grids automatically"),
        tr_noop("The three weights above adapt during the run. YOLOv5 calls this autobalance."),
    ),
    "sort_obj_iou": (
        tr_noop("Best fit sets the score"),
        tr_noop(
            "Where several objects share a prediction, the one that it fits best sets the score "
            "to learn. YOLOv5 calls this sort_obj_iou."
        ),
    ),
    "match_every_box": (
        tr_noop("Match every box"),
        tr_noop("A box beyond the anchor ratio limit is still learned, by its nearest anchor."),
    ),
    "pool_levels": (
        tr_noop("Pool the grids"),
        tr_noop("In lbox and lcls every match weighs the same, whichever grid it is on."),
    ),
}


class SettingsPanel(QWidget):
    """A form for `TrainOptions`."""

    changed = Signal()

    def __init__(self, shell: Shell, initial_weights: InitialWeights) -> None:
        super().__init__()
        self._shell, self._initial_weights = shell, initial_weights
        self._loss_overrides: dict[str, object] = {}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        automatic: dict[Any, str] = {None: tr("Automatic")}
        self.network = self._add_combo_box(
            tr("Network"),
            {"v7": tr("Current (v7)"), "classic": tr("Classic")},
            tr(
                "Two designs of YOLOv5. The current one can start from published weights. The "
                "classic one starts from nothing, and needs more images and time."
            ),
        )
        self.weights: w.ComboBox[str] = self._add_row(
            w.ComboBox(tr("Start from"), {}, self._on_weights_selected),
            tr("Start from"),
            tr("What the model knows before it sees your images."),
        )
        self.model_size = self._add_combo_box(
            tr("Model size"),
            automatic | {size: f"{tr(name)} ({size})" for size, name in _SIZE_NAMES.items()},
            tr(
                "Each larger size is more accurate given enough images, and two or three times "
                "slower."
            ),
        )
        sizes = {size: f"{size} px" for size in (192, 256, 320, 416, 512, 640, 800, 960, 1280)}
        self.image_size = self._add_combo_box(
            tr("Image size"),
            automatic | sizes,
            tr("Images are scaled to this. Larger finds smaller objects, and is slower."),
        )
        self.tiles = self._add_combo_box(
            tr("Tiles"),
            automatic | {True: tr("On"), False: tr("Off")},
            tr("Cut large photos into parts, for objects that scaling would lose."),
        )
        self.preset = self._add_combo_box(
            tr("Recipe"),
            {"default": "Boxwright", "stock": tr("Stock YOLOv5")},
            tr("The stock recipe is much slower. It is for reproducing a YOLOv5 result."),
        )
        self.device = self._add_combo_box(
            tr("Device"),
            {"auto": tr("Automatic"), "cpu": "CPU"},
            tr("Automatic takes a GPU where there is one."),
        )
        self.epochs = self._add_integer_field(
            tr("Epochs"),
            100_000,
            tr("Passes over the images. It overrides Quick, Balanced and Best."),
            tr("Automatic"),
        )
        self.batch = self._add_integer_field(
            tr("Batch"), 4096, tr("Images in each step."), tr("Automatic")
        )
        self.seed = self._add_integer_field(
            tr("Seed"), 2**31 - 1, tr("The same seed gives the same run.")
        )
        self.float32 = w.make_check_box(
            tr("Full precision"),
            help_text=tr(
                "Train with 32-bit numbers (float32), which is slower. Otherwise 16-bit ones "
                "(bfloat16 or float16) are used where the device is good at them."
            ),
        )
        self.semi_supervised = w.make_check_box(
            tr("Learn from unlabelled images too"),
            checked=True,
            help_text=tr("It gives a better model from few labels, and takes longer."),
        )
        for check_box in (self.semi_supervised, self.float32):
            check_box.toggled.connect(self.changed)
            self._form.addRow(check_box)
        self._form.addRow(
            w.make_row(
                w.make_label(tr("Loss"), "heading"),
                w.STRETCH,
                w.make_button(tr("Reset"), self._reset_loss, role="link"),
            )
        )
        self.loss = self._add_loss_controls()
        initial_weights.changed.connect(self._update_weights_box)
        self._update_weights_box()

    def get_options(self, automatic_size: SizeName) -> TrainOptions:
        """Return the options except `effort` and `minutes`. `weights` is None until downloaded."""
        size = self.model_size.value or automatic_size
        return TrainOptions(
            weights=None
            if self.network.value == "classic"
            else self._initial_weights.get_path(size),
            network=self.network.value,
            size=size,
            image_size=self.image_size.value,
            tiles=self.tiles.value,
            epochs=int(self.epochs.value()) or None,
            batch=int(self.batch.value()) or None,
            preset=self.preset.value,
            loss=dict(self._loss_overrides),
            device=self.device.value,
            float32=self.float32.isChecked(),
            seed=int(self.seed.value()),
            semi_supervised=self.semi_supervised.isChecked(),
        )

    def show_loss(self, loss: LossSettings) -> None:
        """Show `loss`, the recipe's loss settings with the user's overrides applied."""
        values = vars(loss) | {f"balance{level}": value for level, value in enumerate(loss.balance)}
        for name, control in self.loss.items():
            control.blockSignals(True)
            if isinstance(control, QCheckBox):
                control.setChecked(bool(values[name]))
            elif not control.hasFocus():
                control.setValue(values[name])
            control.blockSignals(False)

    def _add_row[Widget: QWidget](self, control: Widget, title: str, help_text: str) -> Widget:
        self._form.addRow(
            w.set_accessible_name(w.make_label(title, "muted"), title, help_text),
            w.set_accessible_name(control, title, help_text),
        )
        return control

    def _add_combo_box(
        self, title: str, options: dict[Any, str], help_text: str
    ) -> w.ComboBox[Any]:
        return self._add_row(w.ComboBox(title, options, self._update_weights_box), title, help_text)

    def _add_integer_field(
        self, title: str, maximum: int, help_text: str, placeholder: str = ""
    ) -> w.NumberField:
        control = w.NumberField(title, maximum, placeholder=placeholder)
        control.valueChanged.connect(self.changed)
        return self._add_row(control, title, help_text)

    def _add_loss_controls(self) -> dict[str, w.NumberField | QCheckBox]:
        controls: dict[str, w.NumberField | QCheckBox] = {}
        for name, (title, help_text, minimum, maximum, step) in _LOSS_NUMBERS.items():
            spin_box = w.NumberField(tr(title), maximum, decimals=4)
            spin_box.setMinimum(minimum)
            spin_box.setSingleStep(step)
            spin_box.valueChanged.connect(self._make_loss_setter(name))
            controls[name] = self._add_row(spin_box, tr(title), tr(help_text))
        level_fields = [w.NumberField("", 100, decimals=2) for _ in range(3)]
        for level, spin_box in enumerate(level_fields):
            spin_box.setSingleStep(0.1)
            spin_box.valueChanged.connect(
                lambda: self._make_loss_setter("balance")([field.value() for field in level_fields])
            )
            title = (tr("Fine grid"), tr("Middle grid"), tr("Coarse grid"))[level]
            controls[f"balance{level}"] = self._add_row(
                spin_box,
                title,
                tr(
                    "The weight in lobj of the grid whose cells are {stride} pixels wide. The "
                    "fine one finds small objects, and the coarse one large ones.",
                    stride=8 << level,
                ),
            )
        for name, (title, help_text) in _LOSS_FLAGS.items():
            check_box = controls[name] = w.make_check_box(tr(title), help_text=tr(help_text))
            check_box.toggled.connect(self._make_loss_setter(name))
            self._form.addRow(check_box)
        return controls

    def _make_loss_setter(self, name: str) -> Callable[[object], None]:
        def set_loss_option(value: object) -> None:
            self._loss_overrides[name] = value
            self.changed.emit()

        return set_loss_option

    def _reset_loss(self) -> None:
        self._loss_overrides.clear()
        self.changed.emit()

    def _on_weights_selected(self) -> None:
        if self.weights.value == _FILE:
            self._update_weights_box()
            prompt_model_file(
                self._shell, self, lambda path: self._initial_weights.set_source(str(path))
            )
        else:
            self._initial_weights.set_source(self.weights.value)

    def _update_weights_box(self) -> None:
        source, is_classic = self._initial_weights.source, self.network.value == "classic"
        options = {PUBLISHED: tr("Published weights"), RANDOM: tr("Random weights")}
        self.weights.set_options({source: Path(source).name} | options | {_FILE: tr("A file…")})
        self.weights.set_value(RANDOM if is_classic else source)
        self.weights.setEnabled(not is_classic)
        self.model_size.setEnabled(is_classic or source in options)  # a file fixes the size
        self.changed.emit()
