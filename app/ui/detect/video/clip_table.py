"""A batch of clips, with a row for each and a last row for them all."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QStyle, QTreeWidgetItem, QWidget

from app.services.analysis.video_counts import RegionTotals, VideoCounts, merge_counts
from app.state.tracking import ClipCounter
from app.ui.common import widgets as w
from yolocore.language import tr
from yolocore.tracking.counting import Region


class ClipTable(QWidget):
    clip_selected = Signal(object)  # a clip's path

    def __init__(self, counter: ClipCounter) -> None:
        super().__init__()
        self._counter = counter
        self.table = w.make_table(tr("Clips"), [tr("Clip")])
        self.table.header().setMinimumSectionSize(90)
        self.setLayout(w.make_column(self.table))
        self.table.currentItemChanged.connect(self._on_row_changed)

    def refresh(self, regions: tuple[Region, ...], current: object) -> None:
        counter, table = self._counter, self.table
        self.setVisible(len(counter.paths) > 1)
        if len(counter.paths) < 2:
            return
        counted = {path: item.counts for path, item in counter.counted.items()}
        rows = [
            [path.name, tr("unreadable")]
            if path in counter.skipped
            else [path.name, *_format_counts(counted.get(path))]
            for path in counter.paths
        ]
        # While a recount is under way, the clips may differ in their regions.
        if counter.is_complete and len({len(item.regions) for item in counted.values()}) == 1:
            rows.append([tr("All clips"), *_format_counts(merge_counts(list(counted.values())))])
        header = [tr("Clip"), tr("Objects"), *(region.name for region in regions)]
        warning_icon = self.style().standardIcon(QStyle.StandardPixmap.SP_MessageBoxWarning)
        with QSignalBlocker(table):
            table.setColumnCount(len(header))
            table.setHeaderLabels(header)
            while table.topLevelItemCount() > len(rows):
                table.takeTopLevelItem(len(rows))
            for row_index, row in enumerate(rows):
                item = table.topLevelItem(row_index) or QTreeWidgetItem(table)
                path = counter.paths[row_index] if row_index < len(counter.paths) else None
                for column in range(len(header)):
                    item.setText(column, row[column] if column < len(row) else "")
                problem = counter.skipped.get(path) if path else None
                notes = " ".join(counted[path].notes) if path in counted else ""
                item.setToolTip(0, w.format_tooltip(str(problem or notes or path or "")))
                item.setIcon(0, warning_icon if problem or notes else QIcon())
                if path == current:
                    table.setCurrentItem(item)

    def _on_row_changed(self) -> None:
        if 0 <= (row_index := self.table.currentIndex().row()) < len(self._counter.paths):
            self.clip_selected.emit(self._counter.paths[row_index])


def _format_counts(counts: VideoCounts | None) -> list[str]:
    if counts is None:
        return []
    by_region = zip(counts.regions, counts.events, strict=True)
    return [
        f"{len(counts.appearances):,}",
        *(RegionTotals.from_events(e).format_caption(region) for region, e in by_region),
    ]
