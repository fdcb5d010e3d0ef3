"""Colors and icons for the light and dark themes."""

import functools
from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

import resources


@dataclass(frozen=True)
class Theme:
    """The colors of the palette. Field names are also the variables in `style.qss`."""

    window: str
    panel: str
    raised: str
    canvas: str  # the background behind an image
    hover: str
    line: str
    strong_line: str
    text: str
    muted: str
    faint: str
    accent_soft: str
    accent_text: str
    warning_soft: str
    accent: str = "#3563e9"
    accent_hover: str = "#2a54cf"
    success: str = "#1f9d6b"
    warning: str = "#e08a00"


LIGHT = Theme(
    window="#f4f5f8", panel="#ffffff", raised="#ffffff", canvas="#e4e6eb", hover="#eceef2",
    line="#e1e4ea", strong_line="#cdd2db", text="#1b2029", muted="#606978", faint="#a0a7b4",
    accent_soft="#e5ecfe", accent_text="#2a54cf", warning_soft="#fdf1d7",
)  # fmt: skip
DARK = Theme(
    window="#15171c", panel="#1d2026", raised="#262a32", canvas="#0f1115", hover="#2f343e",
    line="#2c3039", strong_line="#3e4450", text="#e7e9ee", muted="#9aa2b1", faint="#646c7a",
    accent_soft="#243259", accent_text="#93b0ff", warning_soft="#3b3019",
)  # fmt: skip
_SVG_PLACEHOLDER_COLOR = b"#868d9b"


def get_theme() -> Theme:
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def apply_theme(application: QApplication, theme_name: str) -> None:
    """Set the palette and the style sheet. `theme_name` is "light", "dark" or "system"."""
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    colors = DARK if theme_name == "dark" or (theme_name == "system" and system_is_dark) else LIGHT
    palette, role = QPalette(QColor(colors.raised), QColor(colors.window)), QPalette.ColorRole
    for color, roles in (
        (colors.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (colors.panel, (role.Base, role.AlternateBase)),
        (colors.accent, (role.Highlight, role.Accent)),
        (colors.accent_text, (role.Link,)),
        (colors.muted, (role.PlaceholderText,)),
        ("white", (role.HighlightedText,)),
    ):
        for color_role in roles:
            palette.setColor(color_role, QColor(color))
    for color_role in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, color_role, QColor(colors.faint))
    application.setPalette(palette)
    style_sheet = Template((resources.DIRECTORY / "style.qss").read_text("utf-8"))
    application.setStyleSheet(
        style_sheet.safe_substitute(
            asdict(colors), icons=(resources.DIRECTORY / "icons").as_posix()
        )
    )


@functools.cache
def load_icon(name: str, color: str | None = None) -> QIcon:
    """Load the SVG icon `name`, in `color` or in defaults that are legible in both themes."""
    svg, qicon = (resources.DIRECTORY / "icons" / f"{name}.svg").read_bytes(), QIcon()
    for fill_color, mode, state in (
        (color or "#7b8494", QIcon.Mode.Normal, QIcon.State.Off),
        (color or "#4c78f0", QIcon.Mode.Normal, QIcon.State.On),
        ("#7b8494", QIcon.Mode.Disabled, QIcon.State.Off),
    ):
        pixmap = _make_transparent_pixmap(192 if name == "boxwright" else 72)
        with QPainter(pixmap) as painter:
            painter.setOpacity(0.4 if mode == QIcon.Mode.Disabled else 1)
            QSvgRenderer(svg.replace(_SVG_PLACEHOLDER_COLOR, fill_color.encode())).render(painter)
        qicon.addPixmap(pixmap, mode, state)
    return qicon


@functools.cache
def make_swatch(color: str) -> QIcon:
    pixmap = _make_transparent_pixmap(48)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(color))
        painter.drawRoundedRect(6, 6, 36, 36, 9, 9)
    qicon = QIcon(pixmap)
    qicon.addPixmap(pixmap, QIcon.Mode.Selected)  # or Qt tints it
    return qicon


def _make_transparent_pixmap(size: int) -> QPixmap:
    pixmap = QPixmap(size, size)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap
