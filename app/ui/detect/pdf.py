"""A report's HTML as a PDF. It may run on any thread."""

import html
import itertools
import re
from pathlib import Path

from PySide6.QtCore import QMarginsF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QImage,
    QPageLayout,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)
from PySide6.QtSvg import QSvgRenderer

from yolocore.errors import InputError
from yolocore.language import tr

_RESOLUTION = 96
_CHART_SCALE = 3
_FIGURE_WIDTH = 420
_GALLERY_COLUMN_COUNT = 3
_MIN_SECTION_HEIGHT = 280  # pixels; a heading with less below it starts a page
# Qt's rich text supports neither the page's style sheet nor inline SVG.
_STYLE = """
    body { font-size: 10pt; } h2 { margin-top: 22px; } .note, dt, th { color: #606978; }
    table { border-collapse: collapse; font-size: 8pt; }
    th, td { border-bottom: 1px solid #d0d4dc; padding: 3px 6px; }
"""
_CHART_STYLE = """<style>
    text { font-size: 13px; fill: #1b2029; } .grid { stroke: #e1e4ea; }
    .unobserved { fill: #f1f3f6; } .title { font-size: 16px; }
    .whisker { fill: none; stroke: #1b2029; stroke-width: 1.5; }
</style>"""


def write_pdf(page: str, path: Path) -> None:
    writer, document = QPdfWriter(str(path)), QTextDocument()
    writer.setResolution(_RESOLUTION)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(16, 16, 16, 16), QPageLayout.Unit.Millimeter)

    def embed_chart(match: re.Match[str]) -> str:
        url = f"chart:{match.start()}"
        image = _render_chart(f"{match[1]}{_CHART_STYLE}{match[2]}")
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(url), image)
        return f'<p><img src="{url}" width="{writer.width() - 10}"></p>'

    if title := re.search("<title>(.*?)</title>", page, re.DOTALL):
        writer.setTitle(html.unescape(title[1]))
    body = re.sub(
        '<div class="gallery">(.*?)</div>',
        lambda match: _format_gallery(match[1], writer.width()),
        page[page.index("<body>") :],
        flags=re.DOTALL,
    )
    body = body.replace("<figure><img", f'<p><img width="{_FIGURE_WIDTH}"')
    body = body.replace("<figcaption>", "<br>").replace("</figcaption></figure>", "</p>")
    document.documentLayout().setPaintDevice(writer)
    document.setDefaultStyleSheet(_STYLE)
    document.setHtml(re.sub("(<svg.*?>)(.*?</svg>)", embed_chart, body, flags=re.DOTALL))
    document.setPageSize(QSizeF(writer.width(), writer.height()))
    _move_trailing_headings(document)
    document.print_(writer)
    if not path.exists():
        raise InputError(tr("{path} cannot be written.", path=path))


def _format_gallery(figures: str, page_width: int) -> str:
    width = page_width // _GALLERY_COLUMN_COUNT - 20
    cells = [
        f'<td width="{width}"><img width="{width}"{image}<br>{caption}</td>'
        for image, caption in re.findall("<img(.*?)<figcaption>(.*?)</", figures, re.DOTALL)
    ]
    rows = itertools.batched(cells, _GALLERY_COLUMN_COUNT, strict=False)
    return f"<table>{''.join(f'<tr>{"".join(row)}</tr>' for row in rows)}</table>"


def _move_trailing_headings(document: QTextDocument) -> None:
    """Break the page before each heading near its bottom, as Qt has no `break-after: avoid`."""
    block, height = document.begin(), document.pageSize().height()
    while (block := block.next()).isValid():
        if (block_format := block.blockFormat()).headingLevel():
            top = document.documentLayout().blockBoundingRect(block).top() % height
            if top > height - _MIN_SECTION_HEIGHT:
                block_format.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
                QTextCursor(block).setBlockFormat(block_format)


def _render_chart(svg: str) -> QImage:
    renderer = QSvgRenderer(re.sub("<title>.*?</title>", "", svg).encode())
    image = QImage(renderer.defaultSize() * _CHART_SCALE, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    with QPainter(image) as painter:
        renderer.render(painter)
    return image
