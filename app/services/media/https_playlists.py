"""HLS over HTTPS. FFmpeg does not pass `ca_file` on to segments, so Python downloads them."""

import base64
import contextlib
import http.client
import io
import urllib.request
from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

import av
from av.container import InputContainer

from app.services.media.certificates import create_tls_context

_MAX_SEGMENT_BYTES = 2**28


def open_playlist(url: str, timeout: float) -> InputContainer | None:
    """Open `url`, or return None unless it is an HLS playlist that can be read."""

    def download(nested_url: str, flags: int, options: Mapping[str, str]) -> io.BytesIO:
        # An empty file makes FFmpeg skip a segment. An exception would show the URL.
        with contextlib.suppress(OSError, ValueError, http.client.HTTPException):
            return io.BytesIO(_download_url(nested_url, timeout))
        return io.BytesIO()

    with contextlib.suppress(av.FFmpegError):
        options = {"http_persistent": "0", "http_multiple": "0"}
        return av.open(url, format="hls", container_options=options, io_open=download)
    return None


def _download_url(url: str, timeout: float) -> bytes:
    if (parts := urlsplit(url)).scheme not in ("http", "https"):
        raise ValueError(f"A playlist's URL must use http or https, got {parts.scheme}")
    login, _, host = parts.netloc.rpartition("@")
    request = urllib.request.Request(parts._replace(netloc=host).geturl())
    if login:
        credentials = base64.b64encode(unquote(login).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {credentials}")
    with urllib.request.urlopen(request, timeout=timeout, context=create_tls_context(url)) as reply:
        return bytes(reply.read(_MAX_SEGMENT_BYTES))
