"""`softshadow [PHOTO | FOLDER]`."""

from pathlib import Path


def run(path: Path | None) -> int:
    from softshadow_gui.app import main

    return main(path)
