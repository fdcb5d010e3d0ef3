"""The download of a file whose checksum is known."""

from collections.abc import Callable
from pathlib import Path

from yolocore.errors import InputError
from yolocore.files import compute_sha256, replace_atomically
from yolocore.language import tr

_MAX_BYTES = 256 * 2**20


def download_verified(
    url: str, sha256: str, path: Path, on_progress: Callable[[int, int], None]
) -> Path:
    """Download `url` to `path`, which appears only if the content matches `sha256`."""
    import ssl
    from http.client import HTTPException
    from urllib.request import urlopen

    import truststore

    # Use the system's certificates: python.org's build for macOS has none.
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with replace_atomically(path) as temporary_path:
        try:
            with (
                urlopen(url, timeout=20, context=context) as response,
                temporary_path.open("wb") as file,
            ):
                total = int(response.headers.get("Content-Length", 0))
                while (chunk := response.read1(2**16)) and file.tell() < _MAX_BYTES:
                    file.write(chunk)
                    on_progress(file.tell(), total)
        except (OSError, HTTPException) as error:
            raise InputError(
                tr(
                    "{url} could not be downloaded: {reason}. Check the connection, or fetch the "
                    "file elsewhere and choose it.",
                    url=url,
                    reason=getattr(error, "reason", error),
                )
            ) from error
        if compute_sha256(temporary_path) != sha256:
            raise InputError(
                tr(
                    "What came from {url} is not the published file: its SHA-256 differs. It was "
                    "discarded. Try again.",
                    url=url,
                )
            )
    return path
