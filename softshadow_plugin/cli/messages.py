"""Lines on stderr."""

import sys
from unicodedata import category

from softshadow_plugin.core.errors import InTheWay, SoftShadowError


def say(line: str) -> None:
    print(f"softshadow: {printable(line)}", file=sys.stderr)


def advised(line: str, error: SoftShadowError | None) -> str:
    """The line, with the option that gets past the error if there is one."""
    return f"{line}; give --overwrite to replace it" if isinstance(error, InTheWay) else line


def printable(line: str) -> str:
    """A file's name can hold line breaks, terminal commands and bytes that are no text."""
    return "".join(repr(each)[1:-1] if category(each) in ("Cc", "Cs") else each for each in line)
