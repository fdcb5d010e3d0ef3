"""Command-line messages for the questions of an import, with the options that resolve them."""

from app.domain.datasets import Question
from app.services.exchange.preview import ImportPreview
from yolocore.errors import InputError

_OPTION_WITH_COLUMNS = ("layout", "columns")


def require_resolved(preview: ImportPreview, advice: str = "Import again") -> None:
    """Discard `preview` and raise `InputError` if it has an unresolved question."""
    if unresolved := [question for question in preview.questions if not question.is_resolved]:
        preview.discard()
        lines = (
            f"{question.text} {advice} with {_format_options(question, preview)}."
            for question in unresolved
        )
        raise InputError("\n".join(lines))


def describe_resolutions(preview: ImportPreview) -> list[str]:
    """Return a message for each automatically resolved question, with how to override it."""
    sentences = []
    for question in preview.questions:
        if not getattr(preview.options, question.option):
            title = next(
                interpretation.title
                for interpretation in question.interpretations
                if interpretation.value == question.selected
            )
            sentences.append(
                f"{question.text} Read as: {title}. If that is wrong, import again with --replace "
                f"and {_format_options(question, preview, excluded=question.selected)}."
            )
    return list(dict.fromkeys(sentences))


def _format_options(question: Question, preview: ImportPreview, excluded: str = "") -> str:
    flag = f"--{question.option.replace('_', '-')}"
    is_titled = question.option in ("layout", "extra")
    options = [
        f"{flag} {_quote_value(interpretation.value)}"
        + f" ({interpretation.title.lower()})" * is_titled
        for interpretation in question.interpretations
        if interpretation.value != excluded
    ]
    if question.option == "names":
        options.append("--names FILE")
    if preview.columns and question.option in _OPTION_WITH_COLUMNS:
        options.append(f"--columns, which is now {','.join(preview.columns.roles)}")
    return " or ".join(options)


def _quote_value(value: str) -> str:
    return f'"{value}"' if " " in value else value
