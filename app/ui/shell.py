"""State shared by all pages. Pages communicate only through the signals of `Shell`."""

from dataclasses import dataclass
from enum import Enum

from PySide6.QtCore import QByteArray, QObject, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSplitter

from app.state.assistant import Assistant
from app.state.history import Command, History
from app.state.session import Session
from app.state.settings import Settings
from app.state.training import TrainingController
from app.ui.actions import ActionId
from app.workers.jobs import JobRunner
from yolocore.language import tr_noop


class Page(Enum):
    START = tr_noop("Start")
    LABEL = tr_noop("Label")
    DATA = tr_noop("Data")
    TRAIN = tr_noop("Train")
    REVIEW = tr_noop("Review")
    DETECT = tr_noop("Detect")


@dataclass(frozen=True)
class OpenProject:
    session: Session
    training: TrainingController
    assistant: Assistant


class Shell(QObject):
    notice = Signal(str)
    page_requested = Signal(Page)
    image_requested = Signal(int, object)  # image id and xyxy or None, to open in Label
    model_selected = Signal(object)  # the path of a model to open in Detect
    foundation_added = Signal()  # DINOv2 and SAM are now on this computer

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = JobRunner(self)
        self.settings = Settings()
        self.history = History(self)
        self.history.step_applied.connect(self._show_history_move)
        self.actions: dict[ActionId, QAction] = {}

    def persist_splitter(self, splitter: QSplitter, name: str) -> None:
        splitter.restoreState(self.settings.get(f"layout/{name}", QByteArray()))
        splitter.splitterMoved.connect(
            lambda: self.settings.set(f"layout/{name}", splitter.saveState())
        )

    def _show_history_move(self, message: str, command: Command) -> None:
        self.notice.emit(message)
        command.reveal()
