import pytest
from PySide6.QtCore import QLocale, QPoint, QPointF, Qt
from PySide6.QtGui import QDesktopServices, QHelpEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox, QSpinBox, QToolTip, QWidget

from app.ui.common import dialogs
from app.ui.common import widgets as w


@pytest.mark.parametrize(
    "create_control",
    [
        lambda: w.NumberField("n", 100),
        lambda: w.set_accessible_name(QSpinBox(), "n"),
        lambda: w.ComboBox("n", {1: "a", 2: "b"}),
        lambda: w.make_slider("n", 0, 100, 50),
    ],
)
def test_the_wheel_changes_no_value_and_propagates_to_the_page(qtbot, create_control):
    qtbot.addWidget(control := create_control())
    get_value = control.currentIndex if isinstance(control, w.ComboBox) else control.value
    initial_value = get_value()
    for angle_delta in (120, -120):
        event = QWheelEvent(
            *(
                QPointF(5, 5),
                QPointF(5, 5),
                QPoint(),
                QPoint(0, angle_delta),
                Qt.MouseButton.NoButton,
            ),
            *(Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False),
        )
        QApplication.sendEvent(control, event)
        assert get_value() == initial_value
        assert event.isAccepted() is False


@pytest.mark.parametrize("locale", ["en_GB", "de_DE"])
@pytest.mark.parametrize(("typed", "value"), [("1", 1), ("10", 10), ("0.5", 0.5), ("2,5", 2.5)])
def test_an_optional_number_accepts_typed_text_and_can_be_cleared(qtbot, locale, typed, value):
    qtbot.addWidget(field := w.NumberField("Minutes", 10_000, decimals=1, placeholder="Automatic"))
    field.setLocale(QLocale(locale))
    field.show()
    assert field.text() == ""
    QTest.keyClicks(field, typed)
    field.interpretText()
    assert field.value() == value
    assert field.text().replace(",", ".") == str(value)
    field.selectAll()
    QTest.keyClick(field, Qt.Key.Key_Delete)
    field.interpretText()
    assert field.value() == 0
    assert field.text() == ""


def test_an_elided_choice_shows_its_full_text_as_a_tooltip(qtbot):
    qtbot.addWidget(choice := w.ComboBox("Model", {1: "Published n (80 everyday objects)"}))
    choice.setFixedWidth(120)
    choice.show()
    choice.grab()
    QApplication.sendEvent(choice, QHelpEvent(QHelpEvent.Type.ToolTip, QPoint(), QPoint()))
    assert "80 everyday objects" in QToolTip.text()
    QToolTip.hideText()


def test_the_saved_message_opens_the_directory_or_a_file(qtbot, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()))
    qtbot.addWidget(parent := QWidget())
    report = tmp_path / "#1 report.html"
    for title in ("Open the folder", "Open the report"):
        dialogs.show_saved(parent, "Saved.", report, files={"Open the report": report})
        box = parent.findChildren(QMessageBox)[-1]
        next(button for button in box.buttons() if button.text() == title).click()
    assert opened == [tmp_path.as_posix(), report.as_posix()]
