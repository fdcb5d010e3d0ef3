import shutil

import pytest

from app.services.media import certificates
from app.services.media.certificates import UntrustedCertificateError
from app.services.media.video import VideoReader, parse_stream
from tests.support.servers import create_certificate, make_static_handler, run_http_server
from tests.support.videos import draw_barcode, encode_video, read_barcode
from yolocore.errors import InputError

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl command")
PLAYLIST = b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n#EXT-X-ENDLIST\n"


@pytest.fixture
def handler(tmp_path):
    clip = encode_video(tmp_path / "a.ts", [draw_barcode(37)] * 25, range(0, 1000, 40))
    return lambda request: make_static_handler(
        PLAYLIST if request.path.endswith(".m3u8") else clip.read_bytes()
    )(request)


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A root certificate that stands in for the system's bundle."""
    path = create_certificate(tmp_path / "root.pem")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setattr(certificates, "_SYSTEM_BUNDLES", (str(tmp_path / "absent.pem"), str(path)))
    return path


def read_first_barcode(address):
    with VideoReader(parse_stream(address)) as reader:
        return read_barcode(reader.read().image)


@pytest.mark.parametrize("name", ["a.ts", "a.m3u8"])
def test_a_certificate_from_a_system_root_is_accepted(tmp_path, handler, root, name):
    with run_http_server(handler, create_certificate(tmp_path / "a.pem", issuer=root)) as address:
        assert read_first_barcode(f"{address}/{name}") == 37


@pytest.mark.parametrize(
    ("issuer", "name", "cause"),
    [
        (None, "IP:127.0.0.1", "self-signed"),
        (None, "DNS:camera.invalid", "self-signed"),
        ("root", "DNS:camera.invalid", "another address"),
        ("maker", "IP:127.0.0.1", "issuer is unknown"),
    ],
)
def test_a_rejection_names_its_cause_and_trust_holds_for_one_camera(
    tmp_path, handler, root, issuer, name, cause
):
    issuers = {None: None, "root": root, "maker": create_certificate(tmp_path / "maker.pem")}
    certificate = create_certificate(tmp_path / "a.pem", name, issuers[issuer])
    with run_http_server(handler, certificate) as address:
        with pytest.raises(UntrustedCertificateError, match=cause) as caught:
            read_first_barcode(f"{address}/a.ts?pw=SECRET")
        assert "SECRET" not in str(caught.value)
        with pytest.raises(InputError, match="fingerprint"):
            certificates.trust_fingerprint(address, "00" * 32)
        certificates.trust_fingerprint(address, caught.value.certificate.fingerprint)
        assert read_first_barcode(f"{address}/a.ts") == 37
        assert read_first_barcode(f"{address}/a.m3u8") == 37
        with run_http_server(handler, certificate) as other_address:  # noqa: SIM117
            with pytest.raises(UntrustedCertificateError):
                read_first_barcode(f"{other_address}/a.ts")


def test_a_changed_certificate_is_rejected(tmp_path, handler, root):
    with run_http_server(handler, create_certificate(tmp_path / "new.pem")) as address:
        endpoint = "127.0.0.1", int(address.rpartition(":")[2])
        old_der = certificates.ssl.PEM_cert_to_DER_cert(root.read_text())
        certificates.trust_certificate(certificates.Certificate(endpoint, old_der))
        with pytest.raises(UntrustedCertificateError, match="differs from the one"):
            read_first_barcode(f"{address}/a.ts")
