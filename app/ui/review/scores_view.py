"""A run's evaluation on held-out images: summary, advice, figures and mistakes."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from app.domain.labels import Split
from app.domain.mistakes import ConfusionCell, MistakeKind
from app.services.project.model_in_use import get_run_in_use
from app.services.project.runs import Run, list_runs
from app.services.review.comparison import compare_reviews
from app.services.review.evaluation import NothingToScoreError
from app.services.review.summary import Review, has_different_validation, review_run
from app.services.system.model_queue import Priority
from app.ui.common import widgets as w
from app.ui.review.figures import ReviewFigures
from app.ui.review.mistake_grid import MistakeGrid
from app.ui.review.notices import SplitNotice
from app.ui.review.summary_card import SummaryCard
from app.ui.shell import OpenProject, Page, Shell
from app.workers.jobs import Job, LatestJobRunner
from yolocore.language import tr
from yolocore.training.events import Validation


@dataclass(frozen=True)
class _ScoringResult:
    reviews: list[Review]
    histories: list[list[Validation]]
    labels_differ: bool
    comparison: list[str]


class ScoresView(QWidget):
    def __init__(self, shell: Shell, project: OpenProject) -> None:
        super().__init__()
        self._project, self._scoring_runner = project.session.project, LatestJobRunner(shell.jobs)
        self._is_stale = True
        self._runs: dict[Path, Run] = {}
        self.run: w.ComboBox[Path | None] = w.ComboBox(tr("Run"), {None: ""}, self.score_runs)
        self.comparison_run: w.ComboBox[Path | None] = w.ComboBox(
            tr("Compare with"), {None: ""}, self.score_runs
        )
        self.split: w.ComboBox[Split | None] = w.ComboBox(
            tr("Split"),
            {None: tr("Validation images"), Split.TEST: tr("Test images")},
            self.score_runs,
        )
        for choice in (self.run, self.comparison_run, self.split):
            choice.setMinimumContentsLength(16)
        self._rescore_button = w.make_button(
            tr("Labels changed: score again"), self.score_runs, role="link"
        )
        self.controls = w.make_frame(
            w.make_row(self._rescore_button, self.run, self.split, self.comparison_run, gap=6)
        )

        self.summary = SummaryCard(shell, project.session)
        self.split_notice = SplitNotice(shell, project.session)
        self.figures = ReviewFigures(project.session)
        kind_names = {
            MistakeKind.FALSE_NEGATIVE: tr("Missed"),
            MistakeKind.FALSE_POSITIVE: tr("Found, but no label"),
            MistakeKind.WRONG_CLASS: tr("Wrong class"),
            MistakeKind.LOOSE: tr("Loose"),
        }
        self.mistakes = MistakeGrid(shell, project.session, kind_names)
        figures = w.make_frame(w.make_column(self.figures, margin=6), "card")
        self.message = w.make_label(role="muted", wrap=True)
        self._train_page_button = w.make_button(
            tr("Go to Train"), lambda: shell.page_requested.emit(Page.TRAIN), role="primary"
        )
        self.label_page_button = w.make_button(
            tr("Go to Label"), lambda: shell.page_requested.emit(Page.LABEL), role="primary"
        )
        self._stack = QStackedWidget()
        title = tr("See where the model goes wrong")
        empty = w.make_empty_state(
            "review", title, self.message, self._train_page_button, self.label_page_button
        )
        details = w.make_frame(w.make_row((figures, 1), (self.mistakes, 1), gap=12))
        self._stack.addWidget(w.make_frame(w.make_column(self.split_notice, (empty, 1))))
        self._stack.addWidget(w.make_frame(w.make_column(self.summary, (details, 1), gap=10)))
        self.setLayout(w.make_column(self._stack))

        self.figures.matrix.cell_selected.connect(self._filter_by_cell)
        project.training.runs_changed.connect(self._on_runs_changed)
        project.session.edited.connect(self._on_labels_changed)

    def showEvent(self, event: QShowEvent) -> None:
        lacks_scores = self._stack.currentIndex() == 0 and not self._scoring_runner.is_busy
        if self._is_stale or lacks_scores:
            self._list_runs()

    def score_runs(self) -> None:
        project, split = self._project, self.split.value
        runs = [
            self._runs[path]
            for path in dict.fromkeys((self.run.value, self.comparison_run.value))
            if path
        ]

        def review_runs(job: Job) -> _ScoringResult | NothingToScoreError:
            try:
                reviews = [
                    review_run(project, run, split, job.progress, compared_runs=runs)
                    for run in runs
                ]
            except NothingToScoreError as error:
                return error.with_traceback(None)
            return _ScoringResult(
                reviews,
                [run.directory.load_curve(Validation) for run in runs],
                len(runs) > 1 and has_different_validation(*runs),
                compare_reviews(reviews[0], reviews[1], job.progress) if len(runs) > 1 else [],
            )

        self._rescore_button.hide()
        self._show_message(
            tr("Scoring…")
            if runs
            else tr("Train a model first. Its scores and every mistake will be here.")
        )
        self._train_page_button.setVisible(not runs)
        if runs:
            self._scoring_runner.submit(
                review_runs,
                self._show_result,
                title=tr("Scoring"),
                on_error=self._show_message,
                on_end=self._on_scoring_ended,
                priority=Priority.REQUESTED,
            )

    def _on_scoring_ended(self) -> None:
        if self.message.text() == tr("Scoring…") and not self._scoring_runner.is_busy:
            self.message.setText(tr("Scoring was stopped."))

    def _on_runs_changed(self) -> None:
        self._is_stale = True
        self.run.set_options({None: ""})
        if self.isVisible():
            self._list_runs()

    def _on_labels_changed(self, tables: frozenset[str]) -> None:
        if tables - {"suggestions"} and self._runs:
            self._rescore_button.show()

    def _list_runs(self) -> None:
        self._is_stale = False
        self._runs = {run.directory.path: run for run in list_runs(self._project) if run.model}
        names: dict[Path | None, str] = {path: run.name for path, run in self._runs.items()}
        selected_path, active_run = self.run.value, get_run_in_use(self._project)
        self.run.set_options(names or {None: tr("No runs yet")})
        if active_run and selected_path not in self._runs:
            self.run.set_value(active_run.directory.path)
        self.comparison_run.set_options({None: tr("Compare with…")} | names)
        self.score_runs()

    def _show_message(self, message: str) -> None:
        self.message.setText(message)
        self.label_page_button.hide()
        self.split_notice.hide()
        self._stack.setCurrentIndex(0)

    def _show_result(self, result: _ScoringResult | NothingToScoreError) -> None:
        if isinstance(result, NothingToScoreError):
            self._show_message(str(result))
            self.label_page_button.show()
            self.split_notice.show_problem(result.split_problem)
            return
        self.message.clear()
        self.summary.show_reviews(result.reviews, result.labels_differ, result.comparison)
        self.figures.show_reviews(result.reviews, result.histories)
        self.mistakes.show_mistakes(result.reviews[0].mistakes, tr("No mistakes here."))
        self._stack.setCurrentIndex(1)

    def _filter_by_cell(self, cell: ConfusionCell, title: str) -> None:
        self.mistakes.set_filter(title, lambda mistake: mistake.cell == cell)
