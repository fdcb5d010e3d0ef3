"""Icons, the style sheet and translations."""

from pathlib import Path

DIRECTORY = Path(__file__).parent
