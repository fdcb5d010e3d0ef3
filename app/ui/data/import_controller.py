"""Import and export commands of the open project."""

import os
from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from app.domain.datasets import Problem
from app.domain.file_names import sanitize_name
from app.formats.directory_scan import LABEL_SUFFIXES, VIDEO_SUFFIXES
from app.formats.registry import FORMATS
from app.services.datasets import image_files
from app.services.exchange import dataset_export
from app.services.exchange.dataset_import import has_label_files
from app.services.system.paths import find_unused_path
from app.state.session import Session
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.data.import_dialog import ImportDialog
from app.ui.shell import Shell
from app.workers.jobs import Job
from yolocore.images import IMAGE_SUFFIXES
from yolocore.language import tr, tr_n

_DATASET_SUFFIXES = (".zip", *LABEL_SUFFIXES)


def _is_dataset(path: Path) -> bool:
    return has_label_files(path) if path.is_dir() else path.suffix.lower() in _DATASET_SUFFIXES


class ImportController(QObject):
    """Handles Add, Import, Export and files dropped on the window."""

    cancelled = Signal()  # a dialog closed, possibly without adding images

    def __init__(self, shell: Shell, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._shell, self._session, self._parent_widget = shell, session, parent

    def prompt_directory(self) -> None:
        dialogs.prompt_directory(
            self._parent_widget,
            tr("A folder of photos, or a dataset"),
            lambda path: self.add_paths([path]),
        )

    def prompt_images(self) -> None:
        self._prompt_files(tr("Add images"), tr("Images"), IMAGE_SUFFIXES)

    def prompt_label_file(self) -> None:
        self._prompt_files(
            tr("A zip or a label file"), tr("Zips and label files"), _DATASET_SUFFIXES
        )

    def prompt_video(self) -> None:
        self._prompt_files(tr("Frames of a video"), tr("Videos"), VIDEO_SUFFIXES)

    def open_camera(self) -> None:
        from app.ui.data.camera_dialog import CameraDialog

        dialog = CameraDialog(self._shell, self._session, self._parent_widget)
        dialog.finished.connect(self.cancelled)
        dialogs.open_dialog(dialog)

    def add_paths(self, paths: list[Path], is_known_source: bool = False) -> None:
        """Add the images, videos and datasets in `paths`.

        With `is_known_source`, a directory is only rescanned for new files.
        """
        if is_known_source and paths[0].is_dir() and self._session.store.count_images():
            self.rescan_directories(ignore_file_problems=True)
            return

        def classify_paths(job: Job) -> tuple[list[Path], list[Path]]:
            videos = [
                path for path in paths if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()
            ]
            return list(filter(_is_dataset, paths)), videos

        def dispatch_paths(classified_paths: tuple[list[Path], list[Path]]) -> None:
            datasets, videos = classified_paths
            if image_paths := [
                path for path in paths if path not in datasets and path not in videos
            ]:
                self._add_images(image_paths)
            if videos:
                self._prompt_frames(videos)
            self._import_datasets(datasets)

        self._shell.jobs.start(self, classify_paths, dispatch_paths)

    def rescan_directories(self, ignore_file_problems: bool = False) -> None:
        project = self._session.project

        def rescan(job: Job) -> tuple[int, list[Problem]]:
            added_count, problems = image_files.rescan_directories(project, job.progress)
            if ignore_file_problems:  # they were shown when the directory was added
                problems = [problem for problem in problems if not os.path.isfile(problem.file)]  # noqa: PTH113
            return added_count, problems

        self._shell.jobs.start(
            self,
            rescan,
            lambda result: self._report_added(*result),
            title=tr("Adding images"),
        )

    def prompt_export(self) -> None:
        format_box = w.ComboBox(
            tr("Format"),
            {format_name: FORMATS[format_name].title for format_name in dataset_export.WRITERS},
        )
        format_box.set_value("yolo")
        note = w.make_label(
            tr("The labelled images are copied, with their boxes, into a new folder."),
            "muted",
            wrap=True,
        )
        form = dialogs.FormDialog(
            self._parent_widget, tr("Export"), w.make_column(format_box, note), tr("Choose where…")
        )

        def prompt_destination(format_name: str) -> None:
            directory_name = sanitize_name(f"{self._session.project.name}-{format_name}")
            dialogs.prompt_directory(
                self._parent_widget,
                tr("Export into"),
                lambda directory: self.export_dataset(
                    find_unused_path(directory / directory_name), format_name
                ),
            )

        form.accepted.connect(lambda: prompt_destination(format_box.value))
        dialogs.open_dialog(form)

    def export_dataset(self, output_directory: Path, format_name: str) -> None:
        def show_report(report: dataset_export.ExportReport) -> None:
            text = tr(
                "Exported {images} and {boxes} to {path}.",
                images=tr_n("{count:,} image", "{count:,} images", report.images),
                boxes=tr_n("{count:,} box", "{count:,} boxes", report.boxes),
                path=output_directory,
            )
            details = dialogs.format_problems(report.problems)
            dialogs.show_saved(
                self._parent_widget, "\n".join([text, *report.notes]), output_directory, details
            )

        project = self._session.project
        self._shell.jobs.start(
            self,
            lambda job: dataset_export.export_project(
                project, output_directory, format_name, job.progress
            ),
            show_report,
            title=tr("Exporting"),
        )

    def _prompt_files(self, title: str, type_name: str, suffixes: Iterable[str]) -> None:
        name_filter = dialogs.make_name_filter(type_name, suffixes)
        dialogs.prompt_files(self._parent_widget, title, name_filter, self.add_paths)

    def _import_datasets(self, datasets: list[Path]) -> None:
        if datasets:
            dialog = ImportDialog(self._shell, self._session, datasets[0], self._parent_widget)
            dialog.clips_discovered.connect(self._prompt_frames)
            dialog.accepted.connect(lambda: self._import_datasets(datasets[1:]))
            dialog.rejected.connect(self.cancelled)
            dialogs.open_dialog(dialog)

    def _add_images(self, paths: list[Path]) -> None:
        session, clips = self._session, list[Path]()

        def add_images(job: Job) -> tuple[int, list[Problem]]:
            return image_files.add_images(
                session.project,
                paths,
                job.progress,
                on_clips=clips.extend,
            )

        def on_done(result: tuple[int, list[Problem]]) -> None:
            if clips:
                self._prompt_frames(clips)
            if any(result) or not clips:
                self._report_added(*result)

        self._shell.jobs.start(self, add_images, on_done, title=tr("Adding images"))

    def _report_added(self, image_count: int, problems: list[Problem]) -> None:
        text = tr_n("Added {count:,} image.", "Added {count:,} images.", image_count)
        if not image_count:
            text = tr("No new images were found.")
        self._shell.notice.emit(text)
        if problems:
            skipped_text = tr_n(
                "{count:,} file could not be used.",
                "{count:,} files could not be used.",
                len(problems),
            )
            dialogs.show_message(
                self._parent_widget,
                f"{text} {skipped_text}\n\n{problems[0]}",
                dialogs.format_problems(problems),
            )

    def _prompt_frames(self, videos: list[Path]) -> None:
        from app.ui.data.frames_dialog import FramesDialog

        dialog = FramesDialog(self._shell, self._session, videos, self._parent_widget)
        dialog.rejected.connect(self.cancelled)
        dialogs.open_dialog(dialog)
