"""HTTP test servers on the loopback interface."""

import io
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image


@contextmanager
def run_http_server(handle_request, certificate=None):
    """Serve GET requests with `handle_request(request)`, and yield the base URL.

    With the path of a `certificate` from `create_certificate`, it serves HTTPS.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            try:
                handle_request(self)
            except (ConnectionError, ssl.SSLError):
                return

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
            server.handle_error = lambda *_: None  # a client may close right after the handshake
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


def create_certificate(path, name="IP:127.0.0.1", issuer=None):
    """Write a certificate for `name` and its key. Without an `issuer`, it is self-signed."""
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-nodes", "-subj", f"/CN={path.stem}", "-addext", f"subjectAltName={name}"]
    command += ["-out", path, "-keyout", path.with_suffix(".key")]
    if issuer:
        command += ["-CA", issuer, "-CAkey", issuer.with_suffix(".key")]
        command += ["-addext", "basicConstraints=CA:FALSE"]
    subprocess.run(command, check=True, capture_output=True)
    return path


def make_static_handler(content):
    def handle_request(request):
        request.send_response(200)
        request.send_header("Content-Length", str(len(content)))
        request.end_headers()
        request.wfile.write(content)

    return handle_request


def make_mjpeg_handler(rgb_frames, received_frames):
    """Return a handler that streams `rgb_frames` as MJPEG, like a network camera.

    It repeats the frame at index `len(received_frames)`, so the client sets the rate.
    """

    def handle_request(request):
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        while True:
            image = rgb_frames[min(len(received_frames), len(rgb_frames) - 1)]
            Image.fromarray(image).save(jpeg := io.BytesIO(), "JPEG", quality=95)
            part_header = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
            request.wfile.write(part_header % jpeg.tell() + jpeg.getvalue() + b"\r\n")
            time.sleep(0.04)

    return handle_request
