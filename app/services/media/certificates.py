"""TLS for streams: the system's root certificates, and certificates that the user has trusted.

Every connection is verified. A trusted certificate replaces the roots for its own host
and port only.
"""

import hashlib
import os
import socket
import ssl
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from app.services.system.paths import get_data_directory
from yolocore.errors import InputError
from yolocore.files import write_atomically
from yolocore.language import tr, tr_noop

_DEFAULT_PORTS = {"https": 443, "rtsps": 322}
_TIMEOUT_SECONDS = 5.0
# The FFmpeg in PyAV's Linux wheels only knows the path of the distribution that built it.
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)
_OUT_OF_DATE_CODES = (9, 10)  # OpenSSL's verification results: not yet valid, and expired
_CAUSES = {
    18: tr_noop("it is self-signed"),
    62: tr_noop("it was issued for another address"),
    64: tr_noop("it was issued for another address"),
}


@dataclass(frozen=True)
class Certificate:
    endpoint: tuple[str, int]  # the host and port that presented it
    der: bytes

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.der).hexdigest()


class UntrustedCertificateError(InputError):
    def __init__(self, message: str, certificate: Certificate) -> None:
        super().__init__(message)
        self.certificate = certificate


def get_tls_options(url: str) -> dict[str, str]:
    """Return FFmpeg's options for verifying `url`, and any HTTPS address that it redirects to."""
    options = {"tls_verify": "1"}
    endpoint = _get_endpoint(url)
    if endpoint and (name := _read_trusted_name(endpoint)) is not None:
        return options | {"ca_file": str(_get_trust_path(endpoint)), "verifyhost": name}
    return options | ({"ca_file": bundle} if (bundle := _find_system_bundle()) else {})


def create_tls_context(url: str) -> ssl.SSLContext:
    """Return a context that accepts the same certificates for `url` as `get_tls_options`."""
    if (endpoint := _get_endpoint(url)) and (certificate := _load_trusted_certificate(endpoint)):
        return _create_pinned_context(certificate)
    return _create_system_context()


def check_certificate(url: str, origin: str) -> None:
    """Raise an error that names the cause, if `url` presents a certificate that fails to verify."""
    if not (endpoint := _get_endpoint(url)) or not (certificate := _fetch_certificate(endpoint)):
        return
    try:
        _perform_handshake(endpoint, _create_pinned_context(certificate))
    except ssl.SSLCertVerificationError as error:
        if error.verify_code in _OUT_OF_DATE_CODES:
            raise InputError(
                tr(
                    "The certificate of {source} has expired or is not valid yet. Check both "
                    "clocks, or renew it on the camera.",
                    source=origin,
                )
            ) from None
    except OSError:
        return
    if trusted_certificate := _load_trusted_certificate(endpoint):
        if trusted_certificate == certificate:
            return
        cause = tr("it differs from the one that you trusted")
    elif not (cause := _find_rejection_cause(endpoint)):
        return
    message = tr(
        "The certificate of {source} is not trusted, because {cause}. If this is your camera, "
        "check that its SHA-256 fingerprint is {fingerprint}, and trust it in the window or with "
        "--trust-certificate FINGERPRINT.",
        source=origin,
        cause=cause,
        fingerprint=certificate.fingerprint,
    )
    raise UntrustedCertificateError(message, certificate)


def trust_certificate(certificate: Certificate) -> None:
    """Accept only `certificate` from its endpoint from now on."""
    pem = ssl.DER_cert_to_PEM_cert(certificate.der)
    write_atomically(_get_trust_path(certificate.endpoint), pem.encode())


def trust_fingerprint(url: str, fingerprint: str) -> None:
    """Trust the certificate that `url` presents, if its SHA-256 is `fingerprint`."""
    if not (endpoint := _get_endpoint(url)):
        raise InputError(tr("--trust-certificate needs an https:// or rtsps:// address."))
    if not (certificate := _fetch_certificate(endpoint)):
        return  # opening the stream reports the connection failure
    if certificate.fingerprint != fingerprint.replace(":", "").lower():
        raise InputError(
            tr(
                "The camera's certificate has the SHA-256 fingerprint {actual}, not {expected}.",
                actual=certificate.fingerprint,
                expected=fingerprint,
            )
        )
    trust_certificate(certificate)


def _get_endpoint(url: str) -> tuple[str, int] | None:
    """Return the host and port of `url`, or None if it does not use TLS."""
    try:
        parts = urlsplit(url)
        default_port = _DEFAULT_PORTS[parts.scheme]
        return parts.hostname or "", parts.port or default_port
    except (KeyError, ValueError):
        return None


def _get_trust_path(endpoint: tuple[str, int]) -> Path:
    digest = hashlib.sha256(ascii(endpoint).encode()).hexdigest()[:32]
    return get_data_directory() / "certificates" / f"{digest}.pem"


def _load_trusted_certificate(endpoint: tuple[str, int]) -> Certificate | None:
    try:
        pem = _get_trust_path(endpoint).read_text("ascii")
        return Certificate(endpoint, ssl.PEM_cert_to_DER_cert(pem))
    except (OSError, ValueError):
        return None


def _find_system_bundle() -> str | None:
    """Return the file of root certificates, or None where FFmpeg uses the system's own store."""
    paths = [os.environ.get("SSL_CERT_FILE"), *(_SYSTEM_BUNDLES if sys.platform == "linux" else ())]
    return next((path for path in paths if path and Path(path).is_file()), None)


def _read_trusted_name(endpoint: tuple[str, int]) -> str | None:
    """Return a host name in the trusted certificate, or None unless `endpoint` presents that one.

    A camera's certificate rarely names the address at which it is reached.
    """
    if not (certificate := _load_trusted_certificate(endpoint)):
        return None
    try:
        fields = _perform_handshake(endpoint, _create_pinned_context(certificate))[1]
    except OSError:
        return None
    names = [
        *fields.get("subjectAltName", ()),
        *(pair for rdn in fields["subject"] for pair in rdn),
    ]
    host_names = (name for kind, name in names if kind in ("DNS", "IP Address", "commonName"))
    return str(next(host_names, endpoint[0])).replace("*", "camera")


def _find_rejection_cause(endpoint: tuple[str, int]) -> str:
    """Return why the system's roots reject the certificate of `endpoint`, or "" if they do not."""
    try:
        _perform_handshake(endpoint, _create_system_context())
    except ssl.SSLCertVerificationError as error:
        return tr(_CAUSES.get(error.verify_code, tr_noop("its issuer is unknown to this computer")))
    except OSError:
        pass
    return ""


def _create_system_context() -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=_find_system_bundle())
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # as in FFmpeg
    return context


def _create_pinned_context(certificate: Certificate) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_verify_locations(cadata=certificate.der)
    return context


def _fetch_certificate(endpoint: tuple[str, int]) -> Certificate | None:
    """Return the certificate that `endpoint` presents, unverified. No request is sent."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        return Certificate(endpoint, _perform_handshake(endpoint, context)[0])
    except (OSError, UnicodeError):
        return None


def _perform_handshake(endpoint: tuple[str, int], context: ssl.SSLContext) -> tuple[bytes, Any]:
    """Return the peer's certificate as DER, and its fields if `context` verified it."""
    with (
        socket.create_connection(endpoint, _TIMEOUT_SECONDS) as connection,
        context.wrap_socket(connection, server_hostname=endpoint[0]) as secure,
    ):
        return secure.getpeercert(binary_form=True) or b"", secure.getpeercert()
