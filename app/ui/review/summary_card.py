"""The Review page's summary: plain-language verdict, advice and mAP."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame

from app.services.review.summary import Review
from app.state.session import Session
from app.ui.common import widgets as w
from app.ui.review.notices import SkippedNotice, SplitNotice
from app.ui.shell import Shell
from yolocore.language import tr, tr_n

_MIN_RELIABLE_IMAGE_COUNT = 20
_MAX_ADVICE_COUNT = 3


class SummaryCard(QFrame):
    def __init__(self, shell: Shell, session: Session) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.headline, self.sentences = (
            w.make_label(role="hero", wrap=True),
            w.make_label(wrap=True),
        )
        self.advice, self.detail = w.make_label(wrap=True), w.make_label(role="muted", wrap=True)
        self.caveats = w.make_label(role="warning", wrap=True)
        self.splits, self.skipped = SplitNotice(shell, session), SkippedNotice()
        verdict = w.make_column(self.headline, self.sentences, w.STRETCH, gap=4)
        steps = w.make_column(
            w.make_label(tr("What to do next"), "heading"), self.advice, w.STRETCH, gap=4
        )
        top = w.make_row((w.make_frame(verdict), 5), (w.make_frame(steps), 6), gap=20)
        notices = self.caveats, self.splits, self.skipped
        self.setLayout(w.make_column(top, self.detail, *notices, margin=14, gap=6))

    def show_reviews(
        self, reviews: Sequence[Review], labels_differ: bool, comparison: Sequence[str]
    ) -> None:
        """Show the first of `reviews`, or with several the sentences of their `comparison`."""
        review, *comparisons = reviews
        lines = [
            *(comparison or review.verdict),
            *(_prefix_run_name(item, " ".join(item.verdict)) for item in reviews if comparisons),
        ]
        self.headline.setText(lines.pop(0))
        if (
            not comparisons
            and len(review.verdict) > 2
            and len(review.evaluation.matches) < _MIN_RELIABLE_IMAGE_COUNT
        ):
            lines.insert(2, tr("With so few images to score on, no closer margin can be promised."))
        w.show_text(self.sentences, "\n".join(lines))
        self.advice.setText("\n".join(f"•  {step}" for step in review.advice[:_MAX_ADVICE_COUNT]))
        self.detail.setText(
            "\n".join(
                _prefix_run_name(run_review, _format_scores(run_review))
                if comparisons
                else _format_scores(run_review)
                for run_review in reviews
            )
        )
        caveats = [caveat for run_review in reviews for caveat in run_review.caveats]
        if labels_differ:
            caveats.append(
                tr(
                    "The validation labels changed between these runs, so their Learning curves "
                    "are not comparable. The scores here are on the same images."
                )
            )
        w.show_text(self.caveats, " ".join(dict.fromkeys(caveats)))
        self.splits.show_problem(review.evaluation.selection.split_problem)
        self.skipped.show_problems(review.evaluation.skipped)


def _prefix_run_name(review: Review, text: str) -> str:
    return tr("{run}: {figures}", run=review.run.name, figures=text)


def _format_scores(review: Review) -> str:
    card = review.evaluation.card
    passes_text = tr_n("{count} pass over each", "{count} passes over each", len(card.passes))
    parts = [
        tr_n(
            "mAP50 {loose:.2f} and mAP50-95 {strict:.2f}, on {count:,} image with {passes}.",
            "mAP50 {loose:.2f} and mAP50-95 {strict:.2f}, on {count:,} images with {passes}.",
            len(review.evaluation.matches),
            loose=review.map50,
            strict=review.map50_95,
            passes=passes_text,
        )
    ]
    if review.interval and not review.evaluation.uses_accepted_boxes:
        low, high = review.interval
        parts.append(tr("mAP50 is likely {low:.2f} to {high:.2f}.", low=low, high=high))
    if calibration := card.one_pass_calibration:
        parts.append(
            tr(
                "In one pass, as on video, the run scored {loose:.2f} and {strict:.2f}.",
                loose=calibration.map50,
                strict=calibration.map50_95,
            )
        )
    return " ".join(parts)
