"""Command-line splitting and wildcard expansion, which Windows' shells leave to each program.

`bootstrap.py` imports this before anything is installed, and in whichever Python started it, so it
may use only the standard library of 3.9.
"""

from __future__ import annotations

import ctypes
import glob
import os
import re
import sys
from collections.abc import Sequence

_TOKEN = re.compile(r'(?:"[^"]*"|[^\s"])+')


def get_arguments() -> list[str]:
    """Return `sys.argv[1:]`, preserving the trailing backslash of a quoted directory."""
    arguments = sys.argv[1:]
    if sys.platform == "win32" and any('"' in argument for argument in arguments):
        command_line = ctypes.WINFUNCTYPE(ctypes.c_wchar_p)(
            ("GetCommandLineW", ctypes.windll.kernel32)
        )()
        if tokens := split_without_escapes(command_line):
            return tokens[len(sys.orig_argv) - len(arguments) :]
    return arguments


def split_without_escapes(command_line: str) -> list[str] | None:
    r"""Split a Windows `command_line`, where `\"` closes a quote. Return None if that fails.

    Tab completion writes `"my data\"`, which the C runtime takes for an escaped quote.
    """
    quoted = re.findall(r'(\\?)"[^"]*"', command_line)
    if command_line.count('"') % 2 or any(quoted):  # a quote is left open, or opens after a `\`
        return None
    return [token.replace('"', "") for token in _TOKEN.findall(command_line)]


def expand_wildcards(arguments: Sequence[str]) -> list[str]:
    """Replace each pattern in `arguments`, such as `*.jpg`, by the paths that match it, if any.

    Only `*` and `?` are wildcards, because directories have names such as `[2024] survey`.
    """
    expanded = []
    for argument in arguments:
        is_pattern = (
            re.search(r"[*?]", argument) and "://" not in argument and not os.path.lexists(argument)
        )
        matches = glob.glob(argument.replace("[", "[[]")) if is_pattern else []  # noqa: PTH207
        expanded += sorted(matches) or [argument]
    return expanded
