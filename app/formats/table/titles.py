"""Assignment of column roles from column titles."""

import re
from collections.abc import Callable, Sequence

from app.formats.common.roles import LAYOUT_ROLES, SKIP, find_layout
from app.formats.common.text import is_number

_SYNONYMS = {  # in order of priority
    "xmin": "xmin x1 left minx xtl xleft topleftx upperleftx upperleftcornerx startx xstart x0 x",
    "ymin": "ymin y1 top miny ytl ytop toplefty upperlefty upperleftcornery starty ystart y0 y",
    "xmax": "xmax x2 right maxx xbr xright bottomrightx lowerrightx lowerrightcornerx endx xend",
    "ymax": "ymax y2 bottom maxy ybr ybottom bottomrighty lowerrighty lowerrightcornery endy yend",
    "xcenter": "xcenter xcentre centerx centrex cx xc xmid",
    "ycenter": "ycenter ycentre centery centrey cy yc ymid",
    "width": "boxwidth boxw w width",
    "height": "boxheight boxh h height",
    "image-width": "imagewidth imgwidth imagew imgw pagewidth width w",
    "image-height": "imageheight imgheight imageh imgh pageheight height h",
    "box": "box boxes boxesstring bounds geometry rect coordinates annotations",
    "split": "split subset set",
    "crowd": "iscrowd isgroupof crowd",
}
_IMAGE_TITLES = (
    "filename imagename imagepath filepath imgname imgpath file image img path imagefile imageid "
    "imgid fname imageurl frame"
)
_CLASS_TITLES = (
    "class classname label labelname category categoryname annotationtag name object labels "
    "classes species type tag classid categoryid labelid cls"
)
_SCORE_TITLE = re.compile(
    r"(det(ection|ector)?|pred(icted|iction)?|model|class|cls|label|obj(ect)?|box|max)?"
    r"(score|conf(idence)?|prob(a|ability|abilitie)?|certainty|likelihood|objectness|置信度|得分)"
    r"(score|value|level|pct|percent(age)?)?s?"
)
_AMBIGUOUS_TITLES = {"x", "y", "boxx", "boxy"}  # a corner or the centre
Rows = Sequence[Sequence[str]]


def normalize_title(title: str) -> str:
    """Return `title` without case, punctuation or unit, and with "bounding box" as "box"."""
    normalized = re.sub(r"\(.*\)|\[.*\]|[\W_]", "", title.casefold())
    return re.sub(r"^(boundingbox|bndbox|bbox|bb(?=[ltwh])|roi)", "box", normalized)


def assign_box_roles(titles: Sequence[str]) -> list[str]:
    """Return the roles that `titles` alone determine: all except image and class."""
    normalized, roles = [normalize_title(title) for title in titles], [SKIP] * len(titles)
    if {"x0", "y0", "x1", "y1"} <= set(normalized) and "x2" not in normalized:
        normalized = [{"x1": "x2", "y1": "y2"}.get(title, title) for title in normalized]
    for role, synonyms in _SYNONYMS.items():
        if role in ("width", "height") and (
            find_layout(roles) or not {"xmin", "xcenter"} & set(roles)
        ):
            continue  # a box has a size only with one corner or a center
        words = [variant for word in synonyms.split() for variant in (f"box{word}", word)]
        unassigned = [
            title if assigned == SKIP else ""
            for title, assigned in zip(normalized, roles, strict=True)
        ]
        if word := next((word for word in words if word in unassigned), None):
            roles[unassigned.index(word)] = role
    if scores := [index for index, title in enumerate(normalized) if _SCORE_TITLE.fullmatch(title)]:
        roles[scores[0]] = "score"
    if {"x3", "y3"} <= set(normalized):  # a polygon's first two vertices are not a box
        return [SKIP if role in LAYOUT_ROLES["xyxy"] else role for role in roles]
    return [SKIP if role == "box" and find_layout(roles) else role for role in roles]


def is_layout_ambiguous(titles: Sequence[str], roles: Sequence[str]) -> bool:
    """Return whether `titles` leave the layout ambiguous, as x, y, w, h and a single `bbox` do."""
    titled = {role: normalize_title(title) for title, role in zip(titles, roles, strict=True)}
    return "box" in roles or (find_layout(roles) == "xywh" and titled["xmin"] in _AMBIGUOUS_TITLES)


def assign_roles(
    titles: Sequence[str], rows: Rows, is_image_reference: Callable[[str], bool]
) -> list[str]:
    """Return the role of each column. `rows` decide among candidate image and class columns."""
    normalized, roles = [normalize_title(title) for title in titles], assign_box_roles(titles)

    def find_unassigned_columns(synonyms: str) -> list[int]:
        indices = (normalized.index(word) for word in synonyms.split() if word in normalized)
        return [index for index in indices if roles[index] == SKIP]

    titled = find_unassigned_columns(_IMAGE_TITLES)
    others = [index for index, role in enumerate(roles) if role == SKIP and index not in titled]
    others = [
        index
        for index in others
        if normalized[index].endswith("id") or not is_numeric(get_column(rows, index))
    ]
    others = [
        index
        for index in others
        if normalized[index] == "name" or normalized[index] not in _CLASS_TITLES.split()
    ]
    image_columns = [
        index
        for index in titled + others
        if is_majority(is_image_reference, get_column(rows, index))
    ]
    for index in (image_columns or titled)[:1]:
        roles[index] = "image"
    classes = find_unassigned_columns(_CLASS_TITLES)
    for index in (
        [index for index in classes if not is_numeric(get_column(rows, index))] or classes
    )[:1]:
        roles[index] = "class"
    return roles


def get_column(rows: Rows, index: int) -> list[str]:
    """Return the non-blank cells of the column at `index`."""
    return [row[index] for row in rows if index < len(row) and row[index]]


def is_numeric(cells: Sequence[str]) -> bool:
    return all(is_number(cell) or cell.lower() in ("nan", "na") for cell in cells)


def is_majority(predicate: Callable[[str], object], cells: Sequence[str]) -> bool:
    return 2 * sum(bool(predicate(cell)) for cell in cells) > len(cells)
