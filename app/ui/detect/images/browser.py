"""A batch's tabs: the summary, its images, its objects, a table and the measurements."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from app.services.analysis.counts import CountSummary
from app.services.analysis.groups import ImageFilter, select_images
from app.services.reporting import messages
from app.state.measure_controller import MeasureController
from app.ui.common import widgets as w
from app.ui.detect.images.filter_bar import FilterBar
from app.ui.detect.images.grids import CropGrid, ResultGrid
from app.ui.detect.images.summary import SummaryView
from app.ui.detect.images.table import ImageTable
from app.ui.shell import Shell
from yolocore.boxes import Ints
from yolocore.language import tr, tr_n

if TYPE_CHECKING:
    from app.ui.detect.measure.view import MeasureView


class ResultBrowser(QWidget):
    opened = Signal(int, object)  # an image's index, and the corners of a box in it or None

    def __init__(self, shell: Shell, measure: MeasureController) -> None:
        super().__init__()
        self._shell, self._measure_controller, jobs = shell, measure, shell.jobs
        self.measure: MeasureView | None = None  # made on demand, since pyqtgraph loads slowly
        self._measure_layout = w.make_column()
        self._measure_page = w.make_frame(self._measure_layout)
        self._summary: CountSummary | None = None
        self._colors: Sequence[str] = ()
        self.summary, self.filters = SummaryView(), FilterBar()
        self.images, self.crops, self.table = ResultGrid(jobs), CropGrid(jobs), ImageTable()
        self.tabs, self._pages = w.set_accessible_name(QTabBar(), tr("Results")), QStackedWidget()
        self.tabs.setDrawBase(False)
        self.tabs.setExpanding(False)
        pages = (self.summary, self.images, self.crops, self.table, self._measure_page)
        titles = (tr("Summary"), tr("Photos"), tr("Objects"), tr("Table"), tr("Measure"))
        for page, title in zip(pages, titles, strict=True):
            self._pages.addWidget(page)
            self.tabs.addTab(title)
        self.setLayout(w.make_column(self.tabs, self.filters, (self._pages, 1)))
        self.filters.hide()
        self.tabs.currentChanged.connect(self._on_tab_changed)
        self.filters.changed.connect(self._apply_filter)
        self.summary.images_requested.connect(self.show_images)
        for view in (self.images, self.crops, self.table):
            view.opened.connect(self.opened)

    @property
    def _page(self) -> QWidget:
        return self._pages.widget(self.tabs.currentIndex()) or self.summary

    @property
    def _is_filtered(self) -> bool:
        return self._page not in (self.summary, self._measure_page)

    @property
    def listed_indices(self) -> Ints:
        """The indices of the images in view, in their order there."""
        page = self._page
        if page is self.table:
            return self.table.rows.indices
        image_filter = self.filters.value if self._is_filtered else ImageFilter()
        return select_images(self._summary, image_filter) if self._summary else np.zeros(0, int)

    def show_summary(self, summary: CountSummary, colors: Sequence[str]) -> None:
        is_new_batch = self._summary is None or self._summary.table.cache is not summary.table.cache
        self._summary, self._colors = summary, colors
        self.filters.update_options(summary)
        if is_new_batch:
            self.filters.set_value(ImageFilter())
            self._apply_filter()
        else:
            self._refresh_tab()

    def show_images(self, image_filter: ImageFilter) -> None:
        self.filters.set_value(image_filter)
        self.tabs.setCurrentIndex(self._pages.indexOf(self.images))
        self._apply_filter()

    def return_to(self, index: int) -> None:
        """Focus the current tab, and select the image `index` in it."""
        page = self._page
        page.setFocus()
        for row in np.flatnonzero(self.listed_indices == index).tolist():
            if page is self.images:
                self.images.select(row)
            elif page is self.table:
                self.table.selectRow(row)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh_tab()

    def _on_tab_changed(self, tab: int) -> None:
        self._pages.setCurrentIndex(tab)
        self.filters.setVisible(self._is_filtered)
        self._page.setFocus()
        self._refresh_tab()

    def _apply_filter(self) -> None:
        for view in (self.images, self.crops, self.table):
            view.verticalScrollBar().setValue(0)
        self._refresh_tab()

    def _add_measure_view(self) -> "MeasureView":
        from app.ui.detect.measure.view import MeasureView

        self.measure = MeasureView(self._shell, self._measure_controller)
        self._measure_layout.addWidget(self.measure)
        return self.measure

    def _refresh_tab(self) -> None:
        """Refresh the visible tab. The others are refreshed when they are shown."""
        summary, page = self._summary, self._page
        if summary is None or not self.isVisible():
            return
        if page is self.summary:
            self.summary.show_summary(summary, self._colors)
            return
        if page is self._measure_page:
            (self.measure or self._add_measure_view()).refresh(self._colors)
            return
        image_filter = self.filters.value
        indices = select_images(summary, image_filter)
        text = tr_n("{count:,} photo", "{count:,} photos", len(indices))
        if isinstance(page, ResultGrid | CropGrid):
            page.show_images(summary, indices, self._colors, image_filter.class_index)
        else:
            self.table.show_images(summary, indices)
        if page is self.crops:
            text = tr_n("{count:,} object", "{count:,} objects", self.crops.count)
        elif page is self.table and messages.describe_range_basis(summary):
            text += f"  ·  {tr('95% ranges in brackets')}"
        self.filters.count_label.setText(text)
