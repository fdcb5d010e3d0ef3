"""The Data page."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from app.domain.selection import Selection
from app.services.datasets.findings import Finding
from app.ui.commands.resplit import start_resplit
from app.ui.common import widgets as w
from app.ui.data.browser import DatasetBrowser
from app.ui.data.charts import DatasetCharts
from app.ui.data.findings_panel import FindingsPanel
from app.ui.data.import_controller import ImportController
from app.ui.shell import OpenProject, Shell
from yolocore.language import tr


class DataPage(QWidget):
    """Image, box, chart and findings views, with buttons to add, import, split and export."""

    def __init__(self, shell: Shell, project: OpenProject) -> None:
        super().__init__()
        self._shell = shell
        self._session = session = project.session
        controller = ImportController(shell, session, self)
        self.browser = DatasetBrowser(shell, session)
        self.charts, self.findings = (
            DatasetCharts(session, shell.jobs),
            FindingsPanel(session, shell.jobs),
        )
        self._stack = QStackedWidget()
        for view in (self.browser, self.charts, self.findings):
            self._stack.addWidget(view)
        views = {
            "images": tr("Images"),
            "boxes": tr("Boxes"),
            "charts": tr("Charts"),
            "findings": tr("Findings"),
        }
        self.views = w.SegmentedControl(views, "images", self._show_view)
        sources = [
            (tr("A folder or dataset…"), controller.prompt_directory),
            (tr("Images…"), controller.prompt_images),
            (tr("Frames of a video…"), controller.prompt_video),
            (tr("Pictures from a camera…"), controller.open_camera),
            (tr("New files in the known folders"), controller.rescan_directories),
        ]
        header = w.make_row(
            *(w.make_label(tr("Data"), "title"), 12, self.views, w.STRETCH),
            w.make_menu_button(tr("Add"), w.make_menu(sources), "add"),
            w.make_button(tr("Import…"), controller.prompt_label_file, "import"),
            w.make_button(tr("Split anew"), self._start_resplit),
            w.make_button(tr("Export…"), controller.prompt_export, "export"),
        )
        self.setLayout(w.make_column(header, (self._stack, 1), margin=14, gap=12))
        self.setFocusProxy(self.browser)
        self.findings.finding_selected.connect(self._show_finding)
        self.findings.resplit_requested.connect(self._start_resplit)
        session.edited.connect(self._refresh_view)

    def showEvent(self, event: QShowEvent) -> None:
        self._show_view()

    def _show_view(self) -> None:
        if self.views.value in ("images", "boxes"):
            self._stack.setCurrentWidget(self.browser)
            self.browser.set_box_mode(self.views.value == "boxes")
        else:
            view = self.charts if self.views.value == "charts" else self.findings
            self._stack.setCurrentWidget(view)
            view.refresh()

    def _refresh_view(self) -> None:
        if self.charts.isVisible():
            self.charts.refresh()
        elif self.findings.isVisible():
            self.findings.run_checks()

    def _start_resplit(self) -> None:
        start_resplit(self._shell, self._session, self)

    def _show_finding(self, finding: Finding) -> None:
        self._session.set_selection(Selection(only=finding.image_ids, title=finding.title))
        self.views.buttons["images"].click()
