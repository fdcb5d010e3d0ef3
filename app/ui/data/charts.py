"""Charts of boxes by class and split, and of their sizes and positions."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QWidget

from app.domain.colors import PALETTE
from app.domain.labels import Split
from app.services.project.statistics import Statistics, read_statistics
from app.state.session import Session
from app.ui.common import widgets as w
from app.ui.common.plots import Plot
from app.ui.common.states import get_split_names
from app.ui.common.theme import get_theme
from app.workers.jobs import JobRunner, LatestJobRunner
from yolocore.boxes import Floats
from yolocore.language import tr

_SPLIT_COLORS = {
    Split.TRAIN: PALETTE[4],
    Split.VAL: PALETTE[0],
    Split.TEST: PALETTE[2],
    None: "#9aa2b1",
}
_BIN_COUNT = 40


class DatasetCharts(QWidget):
    """Box counts by class and split, and density plots of box sizes and centers."""

    def __init__(self, session: Session, jobs: JobRunner) -> None:
        super().__init__()
        self._session, self._query_runner = session, LatestJobRunner(jobs)
        self.class_plot = Plot(tr("Boxes by class and split"))
        self.class_plot.invertY(True)
        self.class_plot.showGrid(x=True, y=False, alpha=0.12)
        self.size_plot = Plot(tr("Box sizes"), tr("width, % of the image"), tr("height, %"))
        self.center_plot = Plot(tr("Box centres"), tr("across, % of the image"), tr("down, %"))
        self.center_plot.invertY(True)
        legend = w.make_row(gap=4)
        for split, color in _SPLIT_COLORS.items():
            name = get_split_names()[split] if split else tr("No split yet")
            legend.addLayout(w.make_legend_entry(color, w.make_label(name, "muted"), 14))
        class_column = w.make_column(
            w.make_row(w.make_label(tr("Boxes by class and split"), "heading"), w.STRETCH, legend),
            (w.make_scroll_area(w.make_column(self.class_plot)), 1),
            margin=12,
        )
        panels = [
            w.make_frame(
                w.make_column(w.make_label(plot.accessibleName(), "heading"), (plot, 1), margin=12),
                "card",
            )
            for plot in (self.size_plot, self.center_plot)
        ]
        self.setLayout(
            w.make_row(
                (w.make_frame(class_column, "card"), 3), (w.make_column(*panels, gap=10), 2), gap=10
            )
        )

    def refresh(self) -> None:
        project = self._session.project
        self._query_runner.submit(
            lambda job: (
                read_statistics(project),
                np.array(project.store.sample_box_shapes(30_000)).reshape(-1, 4) * 100,
            ),
            lambda result: self._show_statistics(*result),
        )

    def _show_statistics(self, counts: Statistics, percent_xywh: Floats) -> None:
        self.class_plot.clear()
        positions, offsets = np.arange(len(counts.classes)), np.zeros(len(counts.classes))
        for split, color in _SPLIT_COLORS.items() if counts.classes else ():
            widths = np.array(
                [counts.boxes[label_class.id, split] for label_class in counts.classes]
            )
            self.class_plot.addItem(
                pg.BarGraphItem(
                    x0=offsets,
                    y=positions,
                    width=widths,
                    height=0.6,
                    brush=color,
                    pen=pg.mkPen(None),
                )
            )
            offsets = offsets + widths
        ticks = [
            (index, f"{label_class.name[:24]}   {counts.count_boxes(label_class.id):,}")
            for index, label_class in enumerate(counts.classes)
        ]
        self.class_plot.getAxis("left").setTicks([ticks])
        self.class_plot.setYRange(-0.5, max(len(ticks), 8) - 0.5, padding=0.01)
        self.class_plot.setMinimumHeight(min(16_000, 20 * len(ticks) + 40))
        _show_density(self.center_plot, percent_xywh[:, :2], 100)
        max_size = float(percent_xywh[:, 2:].max(initial=1))
        _show_density(self.size_plot, percent_xywh[:, 2:], min(100, 1.05 * max_size))


def _show_density(plot: Plot, points: Floats, extent: float) -> None:
    counts = np.histogram2d(points[:, 0], points[:, 1], bins=_BIN_COUNT, range=[(0, extent)] * 2)[0]
    rgba = np.empty((_BIN_COUNT, _BIN_COUNT, 4), np.uint8)
    rgba[..., :3] = list(bytes.fromhex(get_theme().accent[1:]))
    rgba[..., 3] = (counts > 0) * (50 + 205 * np.sqrt(counts / max(counts.max(), 1)))
    plot.clear()
    plot.addItem(pg.ImageItem(rgba, levels=(0, 255), rect=QRectF(0, 0, extent, extent)))
    plot.setRange(xRange=(0, extent), yRange=(0, extent), padding=0)
