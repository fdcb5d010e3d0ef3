import shutil
import ssl
import subprocess
import sys
from hashlib import sha256

import pytest

from tests.support import servers
from yolocore.errors import InputError
from yolocore.weights import published


@pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("openssl"),
    reason="needs openssl, and a system store that a variable can replace",
)
def test_a_download_trusts_what_the_system_trusts_and_nothing_else(tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    class SecureServer(servers.ThreadingHTTPServer):
        def server_activate(self):
            super().server_activate()
            self.socket = context.wrap_socket(self.socket, server_side=True)

    monkeypatch.setattr(servers, "ThreadingHTTPServer", SecureServer)
    monkeypatch.setitem(published.SHA256, "n", sha256(b"weights").hexdigest())
    # As in python.org's build for macOS, Python's own context finds no certificate.
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: None)
    with servers.run_http_server(servers.make_static_handler(b"weights")) as address:
        url = address.replace("http", "https")
        with pytest.raises(InputError, match="certificate"):
            published.download_file("n", tmp_path, base_url=url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert published.download_file("n", tmp_path, base_url=url).read_bytes() == b"weights"
