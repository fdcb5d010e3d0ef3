"""Commands that open, create and restore projects."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from app.domain.errors import DamagedStoreError, describe_error
from app.domain.file_names import sanitize_name
from app.formats.directory_scan import LABEL_SUFFIXES, VIDEO_SUFFIXES
from app.services.project import projects
from app.services.system.paths import (
    canonicalize_path,
    find_unused_path,
    get_projects_directory,
    to_absolute_path,
)
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.data.import_controller import ImportController
from app.ui.shell import OpenProject, Page, Shell
from yolocore.errors import InputError
from yolocore.language import tr

# The settings key of a project that was created for an import, and is deleted if it stays empty.
_PROVISIONAL_PROJECT_KEY = "project on trial"


class ProjectHost(Protocol):
    """The window that owns and displays the open project."""

    shell: Shell
    project: OpenProject | None
    import_controller: ImportController | None

    def set_project(self, project: projects.Project | None) -> None: ...

    def confirm_stopping_jobs(self, on_confirm: Callable[[], object]) -> None: ...

    def window(self) -> QWidget: ...


class ProjectOpener(QObject):
    """Opens, creates or restores a project, and passes it to the host."""

    def __init__(self, host: ProjectHost) -> None:
        super().__init__(host.window())
        self._host, self._window, self._shell = host, host.window(), host.shell

    def prompt_directory(self) -> None:
        dialogs.prompt_directory(
            self._window,
            tr("A folder of photos, a dataset or a project"),
            lambda path: self.open_paths([path]),
        )

    def prompt_file(self) -> None:
        from app.services.sharing.packs import PACK_SUFFIX

        title = tr("A zip, a label file or a packed project")
        name_filter = dialogs.make_name_filter(title, (".zip", PACK_SUFFIX, *LABEL_SUFFIXES))
        dialogs.prompt_files(self._window, title, name_filter, self.open_paths)

    def prompt_video(self) -> None:
        name_filter = dialogs.make_name_filter(tr("Videos"), VIDEO_SUFFIXES)
        dialogs.prompt_files(self._window, tr("A video to label"), name_filter, self.open_paths)

    def open_paths(self, paths: list[Path]) -> None:
        """Open the project at `paths[0]`, or add `paths` to the project for that source."""
        first_path, settings = to_absolute_path(paths[0]), self._shell.settings
        if first_path.name == projects.STORE_NAME or projects.is_project(first_path):
            self.open_project(first_path.parent if first_path.is_file() else first_path)
            return
        if not first_path.exists():
            dialogs.show_message(self._window, tr("{path} does not exist.", path=first_path))
            return
        if first_path.is_file() and self._open_if_packed(first_path):
            return
        is_video = first_path.is_file() and first_path.suffix.lower() in VIDEO_SUFFIXES
        source = (
            first_path
            if first_path.is_dir() or is_video or first_path.suffix.lower() == ".zip"
            else first_path.parent
        )
        key = settings.make_path_key("project of", source)
        self.discard_provisional_project()
        previous_directory = settings.get(key, "")
        is_known = (
            bool(previous_directory)
            and projects.is_project(Path(previous_directory))
            # The project may have been deleted, and its directory name reused for another source.
            and settings.get(settings.make_path_key("made for", Path(previous_directory)), key)
            == key
        )
        directory = (
            Path(previous_directory)
            if is_known
            else self._get_unused_directory(source.name if source.is_dir() else source.stem)
        )

        def add_paths(controller: ImportController) -> None:
            settings.set(key, str(directory))
            settings.set(settings.make_path_key("made for", directory), key)
            has_images = self._host.project and self._host.project.session.store.count_images()
            if not (is_video and has_images and len(paths) == 1):
                controller.add_paths(paths, is_known_source=is_known)

        self._open_for_import(directory, add_paths)

    def open_project(
        self, directory: Path, create: bool = False, on_opened: Callable[[], object] = lambda: None
    ) -> None:
        """Open the project in `directory`. Call `on_opened` only on success."""
        if self._is_open(directory):
            self._shell.page_requested.emit(Page.LABEL)
            on_opened()
        else:
            self._host.confirm_stopping_jobs(
                lambda: self._switch_project(directory, create, on_opened)
            )

    def _switch_project(
        self, directory: Path, create: bool, on_opened: Callable[[], object]
    ) -> None:
        is_new = not projects.is_project(directory)
        try:
            project = projects.open_project(directory, create=create)
        except DamagedStoreError as error:
            self._offer_backup(directory, str(error))
            return
        except Exception as error:
            if (message := describe_error(error)) is None:
                raise
            dialogs.show_message(self._window, message)
            return
        if is_new:
            self._shell.settings.set(self._shell.settings.make_path_key("made for", directory), "")
        self._host.set_project(project)
        self._shell.jobs.start(
            self,
            lambda job: projects.create_daily_backup(project),
            on_error=self._shell.notice.emit,
        )
        on_opened()

    def open_sample(self) -> None:
        from app.services.datasets.sample_project import create_sample_project

        directory = get_projects_directory() / "Meadow sample"
        if projects.is_project(directory):
            self.open_project(directory)
        elif not any(job.owner is self and job.title for job in self._shell.jobs.running):
            self._shell.jobs.start(
                self,
                lambda job: create_sample_project(directory, job.progress),
                self.open_project,
                title=tr("Painting"),
            )

    def start_from_camera(self) -> None:
        self.discard_provisional_project()
        self._open_for_import(
            self._get_unused_directory(tr("Camera")), ImportController.open_camera
        )

    def discard_provisional_project(self) -> None:
        """Delete the provisional project if it is closed and still empty."""
        settings = self._shell.settings
        if (name := settings.get(_PROVISIONAL_PROJECT_KEY, "")) and not self._is_open(Path(name)):
            with suppress(InputError, OSError):  # deleted, or open in another window
                projects.discard_if_empty(Path(name))
            if not projects.is_project(Path(name)):
                settings.remove_recent(Path(name))
            settings.set(_PROVISIONAL_PROJECT_KEY, "")

    def prompt_new_project(self) -> None:
        name_edit = w.set_accessible_name(QLineEdit(tr("My project")), tr("Name"))
        directory_edit = w.set_accessible_name(
            QLineEdit(str(get_projects_directory())), tr("In the folder")
        )
        browse_button = w.make_button(
            tr("Browse…"),
            lambda: dialogs.prompt_directory(
                form, tr("In the folder"), lambda path: directory_edit.setText(str(path))
            ),
        )
        content = w.make_column(
            w.make_label(tr("Name"), "muted"),
            name_edit,
            w.make_label(tr("In the folder"), "muted"),
            w.make_row((directory_edit, 1), browse_button),
        )
        form = dialogs.FormDialog(self._window, tr("New project"), content, tr("Create"))
        form.accepted.connect(
            lambda: self.open_project(
                find_unused_path(
                    to_absolute_path(Path(directory_edit.text())) / sanitize_name(name_edit.text())
                ),
                create=True,
            )
        )
        name_edit.selectAll()
        dialogs.open_dialog(form)

    def prompt_restore(self) -> None:
        if not self._host.project:
            return
        directory = self._host.project.session.project.directory
        backups = {
            backup: f"{backup.created:%Y-%m-%d %H:%M}  ·  {tr(backup.reason)}"
            for backup in projects.list_backups(directory)
        }
        if not backups:
            dialogs.show_message(
                self._window,
                tr("There is no backup yet. One is made each day, and before each bulk change."),
            )
            return
        backup_box = w.ComboBox(tr("Backup"), backups)
        note = w.make_label(
            tr("The labels go back to how they were then. Today's are kept as another backup."),
            "muted",
            wrap=True,
        )
        form = dialogs.FormDialog(
            self._window, tr("Restore a backup"), w.make_column(backup_box, note), tr("Restore")
        )

        def confirm_restore() -> None:
            backup = backup_box.value  # the form is deleted before the confirmation
            self._host.confirm_stopping_jobs(lambda: self._restore_backup(directory, backup))

        form.accepted.connect(confirm_restore)
        dialogs.open_dialog(form)

    def _open_if_packed(self, path: Path) -> bool:
        """Unpack `path`, or offer to merge it into its origin. Return False if it is no pack."""
        from app.services.sharing.packs import is_pack, unpack_project
        from app.ui.sharing.commands import find_pack_origin, save_pack_origin, start_merge

        if not is_pack(path):
            return False
        directory, origin = (
            self._get_unused_directory(path.stem),
            find_pack_origin(self._shell, path),
        )

        def open_unpacked(_: None) -> None:
            if not origin:
                save_pack_origin(self._shell, path, directory)
            advice = tr("To send your work back, choose File, Pack for a colleague.")
            self.open_project(directory, on_opened=lambda: self._shell.notice.emit(advice))

        def start_unpack() -> None:
            self._shell.jobs.start(
                self,
                lambda job: unpack_project(path, directory, job.progress),
                open_unpacked,
                title=tr("Unpacking"),
            )

        def merge_into_open() -> None:
            if self._host.project:
                start_merge(self._shell, self._host.project.session, self._window, path)

        if origin:
            question = tr("This is a copy of your project “{name}”.", name=origin.name)
            choices = {
                tr("Merge it into mine"): lambda: self.open_project(
                    origin, on_opened=merge_into_open
                ),
                tr("Open it separately"): start_unpack,
            }
            dialogs.show_message(self._window, question, choices=choices)
        else:
            start_unpack()
        return True

    def _is_open(self, directory: Path) -> bool:
        current = self._host.project
        return bool(
            current
            and canonicalize_path(current.session.project.directory) == canonicalize_path(directory)
        )

    def _open_for_import(
        self, directory: Path, start_import: Callable[[ImportController], object]
    ) -> None:
        is_new = not projects.is_project(directory)

        def on_opened() -> None:
            controller = self._host.import_controller
            assert controller
            if is_new:
                self.discard_provisional_project()  # the previously open project
                self._shell.settings.set(_PROVISIONAL_PROJECT_KEY, str(directory))
                controller.cancelled.connect(
                    self._close_if_empty, Qt.ConnectionType.QueuedConnection
                )
            start_import(controller)

        self.open_project(directory, create=True, on_opened=on_opened)

    def _close_if_empty(self) -> None:
        is_busy = bool(self._shell.jobs.visible)
        if self._host.project and not is_busy and self._host.project.session.project.is_empty:
            self._host.set_project(None)

    def _offer_backup(self, directory: Path, message: str) -> None:
        if backup := projects.find_good_backup(directory):
            button_text = tr(
                "Restore the backup of {time}", time=f"{backup.created:%Y-%m-%d %H:%M}"
            )
            text = f"{message}\n\n{tr('The damaged file will be kept among the backups.')}"
            dialogs.show_message(
                self._window,
                text,
                choices={button_text: lambda: self._restore_backup(directory, backup)},
            )
        else:
            dialogs.show_message(
                self._window, f"{message}\n\n{tr('There is no good backup of it.')}"
            )

    def _restore_backup(self, directory: Path, backup: projects.Backup) -> None:
        self._host.set_project(None)
        self._shell.jobs.start(
            self,
            lambda job: projects.restore_backup(directory, backup),
            lambda _: self.open_project(directory),
            title=tr("Restoring"),
        )

    def _get_unused_directory(self, name: str) -> Path:
        return find_unused_path(get_projects_directory() / sanitize_name(name))
