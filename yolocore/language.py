"""Translation of user-visible text. It is English until a translator is installed."""

from collections.abc import Callable

# Takes the English text, and the count that selects the plural form, or -1.
Translator = Callable[[str, int], str]


def _translate_identity(text: str, count: int) -> str:
    return text


_translate: Translator = _translate_identity


def install_translator(translate: Translator) -> None:
    global _translate
    _translate = translate


def tr(text: str, **values: object) -> str:
    """Translate `text`, then format its {fields} with `values`."""
    translated = _translate(text, -1)
    return translated.format(**values) if values else translated


def tr_n(singular: str, plural: str, count: int, **values: object) -> str:
    """Translate like `tr`, in the plural form for `count`, which also fills the field {count}."""
    translated = _translate(plural, int(count))
    text = singular if count == 1 and translated == plural else translated
    return text.format(count=count, **values)


def tr_noop(text: str) -> str:
    """Mark `text` for the catalogue where it is defined. Pass it to `tr` where it is displayed."""
    return text
