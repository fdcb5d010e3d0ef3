"""Sort keys, and portable and unique file names."""

import re

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def make_sort_key(text: str) -> str:
    """Return a key that sorts img2 before img10, both in Python and in SQL."""

    def prefix_length(match: re.Match[str]) -> str:
        digits = match[0].lstrip("0")
        return f"{len(digits):03}{digits}"

    return re.sub(r"[0-9]+", prefix_length, text.casefold())


def sanitize_name(text: str) -> str:
    """Return `text` as a single path component that is valid on every platform."""
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", text).strip(". ")
    name = name.encode(errors="replace")[:180].decode(errors="ignore")
    return f"_{name}" if not name or _RESERVED_ON_WINDOWS.fullmatch(name) else name


class UniqueNames:
    """Allocates file stems that are unique even on a case-insensitive file system."""

    def __init__(self) -> None:
        self._last_suffix: dict[str, int] = {}

    def allocate(self, requested: str) -> str:
        name = stem = sanitize_name(requested)
        while name.casefold() in self._last_suffix:
            self._last_suffix[stem.casefold()] += 1
            name = f"{stem}_{self._last_suffix[stem.casefold()]}"
        self._last_suffix[name.casefold()] = 1
        return name
