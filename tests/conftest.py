import os
import pickle
import shutil
import socket
from pathlib import Path

import platformdirs
import pytest
from filelock import FileLock
from hypothesis import HealthCheck, Phase, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("GOMP_SPINCOUNT", "20000")  # or a busy machine slows training manyfold
_IS_WORKER = "PYTEST_XDIST_WORKER" in os.environ
if _IS_WORKER:  # each has a core, and the others would only contend for it
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    phases=[Phase.explicit, Phase.generate],  # shrinking real files takes minutes
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
SHARED = Path(__file__).parents[2] / "shared"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"shapes_model", "shared", "app", "foundation_directory"} & set(item.fixturenames):
            item.add_marker("slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs an NVIDIA card")


@pytest.fixture(scope="session")
def shared():
    """Real datasets, reference answers and the published weights: none is in the repository."""
    if not SHARED.is_dir():
        reason = f"needs the shared data at {SHARED}"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    return SHARED


@pytest.fixture(scope="session")
def published_weights(shared):
    return shared / "weights" / "yolov5n.pt"


@pytest.fixture(scope="session")
def published_model(published_weights):
    from yolocore.weights.model_file import load_model

    return load_model(published_weights)


@pytest.fixture(scope="session")
def foundation_directory():
    """The real weights of DINOv2 and SAM, which are downloaded once into the user's cache."""
    from yolocore.errors import InputError
    from yolocore.foundation.weights import download_missing

    directory = platformdirs.user_cache_path("boxwright-tests", ensure_exists=True)
    try:
        with FileLock(directory / "download.lock"):
            download_missing(directory)
    except InputError as error:
        pytest.fail(str(error)) if os.environ.get("CI") else pytest.skip(str(error))
    return directory


@pytest.fixture
def foundation(foundation_directory, home):
    """The foundation models, installed in this test's home directory."""
    from app.services.system.foundation import open_foundation

    (home / "weights").mkdir(exist_ok=True)
    for path in foundation_directory.glob("*.safetensors"):
        shutil.copyfile(path, home / "weights" / path.name)
    yield open_foundation()
    shutil.rmtree(home / "weights")


@pytest.fixture(scope="session")
def crowds(tmp_path_factory):
    """Two narrow images, which are quick to embed, each with several discs and squares."""
    from tests.support.synthetic_images import bind_color, draw_dataset, draw_disc, draw_square

    painters = [bind_color(draw_disc, (240, 80, 60)), bind_color(draw_square, (90, 200, 250))]
    directory = tmp_path_factory.mktemp("crowds")
    return draw_dataset(directory, 2, painters, (480, 120), (26, 32), (10, 10), seed=1)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    source_directory = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("BOXWRIGHT_HOME", str(source_directory))
    return source_directory


@pytest.fixture
def project(tmp_path):
    from app.services.project.projects import open_project

    with open_project(tmp_path / "project", create=True) as opened:
        yield opened


@pytest.fixture(scope="session")
def common_directory(tmp_path_factory):
    """A temporary directory that all pytest-xdist workers share."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if _IS_WORKER else base


@pytest.fixture(scope="session")
def shapes(common_directory):
    """A small, easy dataset: 24 samples to train on and 8 to validate."""
    from tests.support.synthetic_images import draw_shapes

    path = common_directory / "shapes.pickle"
    with FileLock(common_directory / "shapes.lock"):
        if not path.exists():
            (directory := common_directory / "shapes").mkdir()
            path.write_bytes(pickle.dumps(draw_shapes(directory, 32)))
    samples = pickle.loads(path.read_bytes())
    return samples[:24], samples[24:]


@pytest.fixture(scope="session")
def shapes_model(shapes, common_directory):
    """The path of a model that has learned `shapes`. One worker trains it for all."""
    from tests.support.synthetic_images import SHAPES
    from yolocore.training.settings import TrainOptions
    from yolocore.training.trainer import train

    run_directory, marker = common_directory / "run", common_directory / "run.done"
    with FileLock(common_directory / "run.lock"):
        if not marker.exists():
            options = TrainOptions(image_size=96, epochs=90, device="cpu")
            train(*shapes, SHAPES, run_directory, options)
            marker.touch()
    return run_directory / "model.safetensors"


@pytest.fixture
def unused_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
