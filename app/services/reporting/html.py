"""Rendering a one-file HTML report from the templates in `resources/templates`."""

import base64
import io
from datetime import datetime
from pathlib import Path

import jinja2
from PIL import Image

import resources
from app.domain.measurement import ReportOptions
from app.formats.spreadsheet import Cell
from yolocore.images import RgbImage
from yolocore.language import tr

_MAX_IMAGE_SIDE = 720


def write_html(
    directory: Path, template: str, options: ReportOptions, title: str, **context: object
) -> None:
    """Write report.html, which needs no other file and no connection."""
    page = ENVIRONMENT.get_template(template)
    text = page.render(
        context, title=options.title or title, author=options.author, notes=options.notes
    )
    (directory / "report.html").write_bytes(content := text.encode(errors="backslashreplace"))
    if options.write_pdf:
        options.write_pdf(content.decode(), directory / "report.pdf")


def format_cell(cell: Cell) -> str:
    if isinstance(cell, datetime):
        return f"{cell:%Y-%m-%d %H:%M:%S}"
    if isinstance(cell, float) and abs(cell) < 10:
        return f"{cell:.3g}"
    if isinstance(cell, float):
        return f"{cell:,.2f}".rstrip("0").rstrip(".")
    return f"{cell:,}" if isinstance(cell, int) else cell or ""


def _to_data_url(pixels: RgbImage) -> str:
    """Return `pixels` as a reduced JPEG without metadata."""
    image, jpeg = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((_MAX_IMAGE_SIDE, _MAX_IMAGE_SIDE))
    image.save(jpeg, "JPEG", quality=82)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"


ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(resources.DIRECTORY / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
ENVIRONMENT.filters |= {"cell": format_cell, "data_url": _to_data_url}
ENVIRONMENT.globals["tr"] = tr
