"""Installation of extras, with the real pip, from a package index on loopback."""

import io
import os
import site
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
from PySide6.QtWidgets import QWidget

from app.domain.progress import Progress
from app.services.system import extras, gpu_support
from app.services.system.gpu_support import Gpu
from app.ui.extras import InstallDialog, offer_gpu_support
from tests.support.driver import wait_until
from tests.support.projects import ROOT
from tests.support.servers import run_http_server
from yolocore.errors import InputError, Stopped


def make_wheel(name, version, requires=(), padding=0):
    content, info = io.BytesIO(), f"{name}-{version}.dist-info"
    requirement_lines = "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(f"{name}/__init__.py", f"VERSION = {version!r}")
        archive.writestr(f"{name}/padding", bytes(padding))
        archive.writestr(
            f"{info}/METADATA",
            f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requirement_lines}",
        )
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
    return f"{name}-{version}-py3-none-any.whl", content.getvalue()


@pytest.fixture
def index(monkeypatch):
    """An index of `wheels`. While `unblocked` is clear, a file stalls before its last bytes."""
    state = SimpleNamespace(wheels={}, prefixes={}, requests=[], unblocked=threading.Event())
    state.unblocked.set()

    def respond(request):
        state.requests.append(request.path)
        name = unquote(request.path.rpartition("/")[2])
        prefix = "/cu132/" if request.path.startswith("/cu132/") else "/"
        listed = (file for file in state.wheels if state.prefixes.get(file, prefix) == prefix)
        page = "".join(f'<a href="/{file}">{file}</a>' for file in listed).encode()
        content = state.wheels.get(name, page)
        request.send_response(200)
        request.send_header("Content-Type", "application/zip" if name else "text/html")
        request.send_header("Content-Length", str(len(content)))
        request.end_headers()
        request.wfile.write(content[:-10])
        if name:
            state.unblocked.wait(60)
        request.wfile.write(content[-10:])

    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(site, "PREFIXES", list(site.PREFIXES))
    with run_http_server(respond) as state.url:
        monkeypatch.setenv("PIP_INDEX_URL", state.url)
        yield state
        state.unblocked.set()


@pytest.fixture
def window(qtbot):
    qtbot.addWidget(widget := QWidget())
    return widget


EXTRA = extras.Extra("part", ("bw_part",), 3, "import bw_part")


def list_installed():
    return [path.name for path in extras.get_extras_directory().glob("*/")]


def test_the_dialog_confirms_first_and_downloads_only_missing_packages(index, window):
    index.wheels.update(
        [make_wheel("bw_part", "1", ["bw_base", "numpy"]), make_wheel("bw_base", "2")]
    )
    dialog, ready = InstallDialog(window, "Part"), []

    def import_dependency():
        extras.add_to_search_path(str(extras.get_extras_directory() / EXTRA.name))
        ready.append(__import__("bw_base").VERSION)

    dialog.offer_extra(EXTRA, "Download it?", import_dependency)
    assert index.requests == []
    dialog.confirm_button.click()
    wait_until(lambda: ready or dialog.error.text())
    assert ready == ["2"]
    assert list_installed() == ["part"]
    assert not any("numpy" in path for path in index.requests)


def test_a_gpu_build_that_fails_its_self_test_is_not_kept(index, window, monkeypatch):
    index.wheels.update(
        [make_wheel("torch", "2.16.0+cu132"), make_wheel("torchvision", "0.29.2+cu132")]
    )
    monkeypatch.setattr(gpu_support, "INDEX_URL", index.url)
    monkeypatch.setattr(gpu_support, "find_gpu", lambda: Gpu("RTX 4060", 8.9, 581))
    monkeypatch.setattr(extras.shutil, "disk_usage", lambda _: SimpleNamespace(free=10**11))
    offer_gpu_support(window)
    dialog = window.findChild(InstallDialog)
    wait_until(dialog.confirm_button.isVisible)
    assert "RTX 4060" in dialog.text.text()
    assert "2.0 GB" in dialog.text.text()
    dialog.confirm_button.click()
    assert "does not work on this computer" in wait_until(dialog.error.text)
    assert "no attribute 'nn'" in dialog.error.text()  # the self-test imported the new torch
    assert "/cu132/torch/" in index.requests
    assert list_installed() == []
    assert dialog.confirm_button.isVisible()


@pytest.mark.parametrize("libraries_index", [None, "/cu132/", "/"])
def test_gpu_build_gets_its_cuda_libraries_from_either_index(index, monkeypatch, libraries_index):
    requires = ["numpy", *["bw_cudnn"] * bool(libraries_index)]
    builds = dict(
        [make_wheel("torch", "2.16.0+cu132", requires), make_wheel("torchvision", "0.29.2+cu132")]
    )
    libraries = dict([make_wheel("bw_cudnn", "9", ["bw_cublas"]), make_wheel("bw_cublas", "13")])
    index.wheels.update(builds | libraries)
    index.prefixes = dict.fromkeys(builds, "/cu132/") | dict.fromkeys(libraries, libraries_index)
    monkeypatch.setattr(gpu_support, "INDEX_URL", index.url)
    # With Windows' separator, `site` lists the directories that cuda-pathfinder searches there.
    self_test = (
        "import os, site, torch; root = os.path.dirname(torch.__path__[0]); os.sep = chr(92)\n"
        "assert root in site.getsitepackages()"
    )
    extra = gpu_support.select_gpu_extra(Gpu("RTX 4060", 8.9, 581))
    extras.install_extra(replace(extra, self_test=self_test, megabytes=1))
    packages = {
        path.parent.name for path in extras.get_extras_directory().glob("gpu/*/__init__.py")
    }
    assert packages == {"torch", "torchvision", *["bw_cudnn", "bw_cublas"] * bool(libraries_index)}
    downloads = [path for path in index.requests if path.endswith(".whl")]
    assert sum(path.startswith("/torch-") for path in downloads) == 1


def test_a_download_reports_progress_and_cleans_up_when_stopped(index):
    index.wheels.update([make_wheel("bw_part", "1", padding=3 * 10**6)])
    index.unblocked.clear()
    byte_counts = [0]
    with pytest.raises(Stopped):
        extras.install_extra(
            EXTRA,
            Progress(
                lambda _, count, total: byte_counts.append(count), lambda: byte_counts[-1] > 10**6
            ),
        )
    assert list_installed() == []


def test_a_failed_download_is_reported(index):
    with pytest.raises(InputError, match=r"(?s)download failed.*bw.part"):
        extras.install_extra(EXTRA)
    assert list_installed() == []


def test_insufficient_disk_space_is_detected_before_the_download(index):
    with pytest.raises(InputError, match="free space"):
        extras.install_extra(replace(EXTRA, megabytes=10**10))
    assert index.requests == []


def test_an_installed_extra_comes_before_the_bundled_library_at_the_next_start():
    (package := extras.get_extras_directory() / "gpu/tqdm").mkdir(parents=True)
    (package / "__init__.py").write_text("raise SystemExit('installed extra')")
    process = subprocess.run([sys.executable, ROOT / "main.py", "--help"], capture_output=True)
    assert process.stderr.strip() == b"installed extra"


@pytest.mark.parametrize(
    ("capability", "driver", "outcome"),
    [
        (8.9, 581, "cu132"),
        (8.9, 560, "cu126"),
        (6.1, 581, "cu126"),
        (12.0, 581, "cu132"),
        (12.0, 572, "too old"),
        (3.5, 470, "cannot train"),
    ],
)
def test_build_selection_by_compute_capability_and_driver(capability, driver, outcome):
    try:
        output = gpu_support.select_gpu_extra(Gpu("card", capability, driver)).index_url
    except InputError as error:
        output = str(error)
    assert outcome in output


def test_nvidia_smi_output_is_parsed(monkeypatch):
    output = b"NVIDIA GeForce RTX 4060 Laptop GPU, 8.9, 581.29\r\nQuadro P400, 6.1, 581.29\r\n"
    monkeypatch.setattr(subprocess, "check_output", lambda *_, **__: output)
    assert gpu_support.find_gpu() == Gpu("NVIDIA GeForce RTX 4060 Laptop GPU", 8.9, 581)


def test_the_installer_has_the_torch_that_gpu_support_replaces():
    pinned = (ROOT / "installer/constraints.txt").read_text("utf-8").splitlines()
    requirements = gpu_support.select_gpu_extra(Gpu("RTX 4060", 8.9, 581)).requirements
    assert {requirement.partition("+")[0] for requirement in requirements} <= set(pinned)
