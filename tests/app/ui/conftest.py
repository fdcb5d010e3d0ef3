import gc
import shutil

import pytest

from app.domain.labels import ImageState, Split
from app.services.project.projects import open_project
from app.ui.application import configure_application
from app.ui.window import MainWindow
from tests.support.driver import WindowDriver
from tests.support.projects import fill_project


@pytest.fixture(scope="session")
def prepared(qapp, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOXWRIGHT_HOME", str(tmp_path_factory.mktemp("home")))
        configure_application(qapp)


@pytest.fixture
def app(prepared, qtbot):
    """A new window. As in the app itself, garbage is collected only on the GUI thread."""
    gc.disable()
    driver = WindowDriver(MainWindow())
    qtbot.addWidget(driver.window)
    yield driver
    driver.window.close()
    gc.collect(0)
    gc.enable()


@pytest.fixture
def fresh(app, shapes, tmp_path):
    """The window on a project of eight unlabelled images of 128×96, with two classes."""
    with open_project(tmp_path / "project", create=True) as project:
        fill_project(project, shapes[1], state=ImageState.UNLABELLED)
    app.open_path(project.directory)
    return app


@pytest.fixture
def labelled_directory(shapes, tmp_path):
    with open_project(tmp_path / "project", create=True) as project:
        fill_project(project, shapes[0], split=Split.TRAIN)
        fill_project(project, shapes[1], split=Split.VAL)
    return project.directory


@pytest.fixture
def labelled(app, labelled_directory):
    app.open_path(labelled_directory)
    return app


@pytest.fixture
def trained(app, labelled_directory, shapes_model):
    shutil.copytree(shapes_model.parent, labelled_directory / "runs/run-1")
    app.open_path(labelled_directory)
    return app


@pytest.fixture
def has_published(home, published_weights):
    (home / "weights").mkdir()
    shutil.copy(published_weights, home / "weights")
