"""The Label page's placeholder for the canvas while there is no image."""

from PySide6.QtWidgets import QWidget

from app.domain.selection import Selection
from app.state.session import Session
from app.ui.common import widgets as w
from app.ui.data.import_controller import ImportController
from app.ui.shell import Shell
from yolocore.language import tr


class EmptyPage(QWidget):
    def __init__(self, shell: Shell, session: Session, page: QWidget) -> None:
        super().__init__()
        self._jobs, self._session = shell.jobs, session
        importer = ImportController(shell, session, page)
        self._text = w.make_label(role="muted", wrap=True)
        buttons = (
            w.make_button(tr("Add a folder…"), importer.prompt_directory, "folder", "primary"),
            w.make_button(tr("Label a video…"), importer.prompt_video, "video"),
        )
        self.setLayout(
            w.make_column(
                w.make_empty_state("image", tr("No images to show"), self._text, *buttons)
            )
        )
        session.list_changed.connect(self._update_text)
        shell.jobs.changed.connect(self._update_text)
        self._update_text()

    def _update_text(self) -> None:
        if self._session.selection != Selection():
            self._text.setText(tr("No image passes the filter."))
        elif titles := [job.title for job in self._jobs.running if job.title]:
            self._text.setText(f"{titles[0]}…")
        else:
            self._text.setText(tr("Add a folder of photos or a video, or drop one on the window."))
