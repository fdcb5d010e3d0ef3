"""The banner that offers the models' help, once, after a project's first box."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame

from app.services.system.foundation import has_foundation
from app.state.session import Session
from app.ui.common import widgets as w
from app.ui.shell import Shell
from yolocore.language import tr


class HelpOffer(QFrame):
    def __init__(self, shell: Shell, session: Session, on_accepted: Callable[[], object]) -> None:
        super().__init__()
        self._shell, self._on_accepted = shell, on_accepted
        self._key = shell.settings.make_path_key("help offered", session.project.directory)
        self._text = w.make_label(wrap=True)
        self.accept_button = w.make_button(tr("Help me label"), self._accept, role="primary")
        self.decline_button = w.make_button(tr("No, thanks"), self._close)
        self.setProperty("role", "banner")
        self.setLayout(
            w.make_row((self._text, 1), self.accept_button, self.decline_button, margin=8)
        )
        self.hide()

    def show_once(self) -> None:
        if not self._shell.settings.get(self._key, False):
            self._text.setText(
                tr("Boxwright can learn while you label, and show the most useful images first.")
                if has_foundation()
                else tr("Boxwright can find the other objects for you, and learn while you label.")
            )
            self.show()

    def _accept(self) -> None:
        self._close()
        self._on_accepted()

    def _close(self) -> None:
        self._shell.settings.set(self._key, True)
        self.hide()
