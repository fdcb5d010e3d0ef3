"""Split a stream's address into the connection URL and an origin that is safe to display.

Cameras accept passwords before the host, in the path and in the query, so no error message here
includes the input.
"""

import os
import re
from urllib.parse import quote

from yolocore.errors import InputError
from yolocore.language import tr

_SCHEMES = ("rtsp", "rtsps", "http", "https")
_HOST = r"(?P<host>(?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::\d{1,5})?)(?P<path>[/?#].*)?"
_STANDARD_FORM = re.compile(rf"(?:(?P<login>[^/?#]*)@)?{_HOST}", re.DOTALL)
_UNESCAPED_PASSWORD_FORM = re.compile(rf"(?P<login>.*)@{_HOST}", re.DOTALL)
_ADDRESS_PATTERN = re.compile(
    r"""
    .{2,}:                     # a scheme, password or port, but not a drive letter
    | .*[?&/][^/]*=            # a query
    | [^/]*@(?!\dx\.)          # credentials, but not icon@2x.png
    | \d+(\.\d+){3}\b          # an IP address
    """,
    re.VERBOSE | re.DOTALL,
)


def is_address(text: str) -> bool:
    """Return whether `text` is meant as a stream's address, even one that lacks its scheme."""
    if "://" in text:
        return True
    first_segment, slash, _ = text.removeprefix("//").partition("/")
    # Unlike Path.exists, this never raises an error that would include `text`.
    if os.path.exists(text) or (slash and os.path.isdir(first_segment or "/")):  # noqa: PTH110, PTH112
        return False
    return bool(
        _ADDRESS_PATTERN.match(text)
        or (slash and re.fullmatch(r"[\w-]+(\.[\w-]+)+", first_segment))
    )


def split_address(address: str, user: str = "", password: str = "") -> tuple[str, str]:
    """Return the connection URL for `address`, and its origin (scheme, host and port)."""
    scheme, _, remainder = address.strip().partition("://")
    scheme = scheme.lower()
    matches = [
        match
        for form in (_STANDARD_FORM, _UNESCAPED_PASSWORD_FORM)
        if (match := form.fullmatch(remainder))
    ]
    if scheme not in _SCHEMES or not matches:
        raise InputError(
            tr(
                "That is neither a file nor a stream's address. An address starts with rtsp://, "
                "http:// or https://, and then names the camera."
            )
        )
    parts = matches[0]
    if user:
        login = f"{quote(user, safe='')}:{quote(password, safe='')}@"
    else:
        login = quote(parts["login"], safe=":%") + "@" if parts["login"] else ""
    # If an @ makes the address ambiguous, either host may be part of a password.
    display_host = parts["host"] if parts["host"] == matches[-1]["host"] else "…"
    return f"{scheme}://{login}{parts['host']}{parts['path'] or ''}", f"{scheme}://{display_host}"
