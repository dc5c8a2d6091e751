"""What the app says about an album."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices

from softshadow_gui.state.album import Album
from softshadow_gui.state.album_entry import TO_CHECK, State
from softshadow_gui.widgets.banners import Banners
from softshadow_gui.widgets.parts import counted
from softshadow_plugin.engine.album import Album as Summary
from softshadow_plugin.engine.album import Progress

MOST_NAMES = 10
FILTERS = {"All": frozenset(State), "To check": TO_CHECK} | {state.value: frozenset({state}) for state in State}


def filter_name(name: str, counts: Counter[State]) -> str:
    return f"{name} ({sum(counts[state] for state in FILTERS[name])})"


def summary_text(counts: Counter[State]) -> str:
    if counts[State.WAITING] == counts.total():
        return counted(counts.total(), "photo")
    to_check = sum(counts[state] for state in TO_CHECK)
    parts = {"to check": to_check} | {state.value.lower(): counts[state] for state in State if state not in TO_CHECK}
    return ", ".join(f"{count} {name}" for name, count in parts.items() if count)


def progress_text(progress: Progress) -> str:
    text, seconds = f"Processed {progress.done} of {progress.total}", progress.seconds_left
    if seconds is None:
        return text + "…"
    return f"{text}, about {f'{seconds / 60:.0f} min' if seconds >= 90 else f'{max(seconds, 1):.0f} s'} left"


def tell_finished(banners: Banners, album: Album, summary: Summary) -> None:
    counts, sentences = album.counts, [f"The results are in {album.output}."]
    listed = {entry.path for entry in album.entries}
    faults = [outcome.error for outcome in summary.outcomes if outcome.error and outcome.source not in listed]
    if untried := summary.total - len(summary.outcomes):
        faults.append(f"The disk is full, so the run stopped with {counted(untried, 'photo')} to go.")
    if summary.exposed:
        faults.append(f"These earlier files still have their metadata: {_names(summary.exposed, album)}.")
    if summary.deleted:
        sentences.append(f"Deleted, and made again without metadata: {counted(len(summary.deleted), 'earlier file')}.")
    if kept := [outcome.set_aside for outcome in summary.outcomes if outcome.set_aside]:
        sentences.append(f"Some photos or their corrections have changed. The old results are {_names(kept, album)}.")
    if counts[State.DOUBTFUL]:
        sentences.append("Doubtful photos keep their shadows until you accept or correct them.")
    if counts[State.FAILED]:
        sentences.append("Select a failed photo to see why.")
    if summary.earlier_results:
        sentences.append(f"Passed over: {counted(summary.earlier_results, 'earlier result')}.")
    choices = {"Show Folder": partial(_show, album.output)}
    if summary.report:
        choices["Open Report"] = partial(_show, summary.report)
    text = " ".join(faults + sentences)
    banners.tell("album", text, {**choices, "Dismiss": lambda: None}, "trouble" if faults else "notice")


def _names(paths: Sequence[Path], album: Album) -> str:
    names = ", ".join(os.path.relpath(path, album.output) for path in paths[:MOST_NAMES])
    return names if len(paths) <= MOST_NAMES else f"{names} and {len(paths) - MOST_NAMES} more"


def _show(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))
