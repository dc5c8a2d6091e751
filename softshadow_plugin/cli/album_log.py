"""What `softshadow remove` tells on stderr while it works and when it ends, also after Ctrl-C."""

import math
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self
from unicodedata import category

from softshadow_plugin.engine.album import Album, Outcome, Progress, Status

_SECONDS_BETWEEN_LINES = 10
_NAMES_A_NOTE = 3
_COUNTED = {
    Status.PLANNED: "to do",
    Status.REMOVED: "with shadows removed",
    Status.UNCHANGED: "with no shadow",
    Status.DOUBTFUL: "doubtful",
    Status.FAILED: "failed",
}


class AlbumLog:
    def __init__(self, *, single: bool, list_plan: bool, say_unchanged: bool) -> None:
        self._single, self._list_plan, self._say_unchanged = single, list_plan, say_unchanged
        self._outcomes: list[Outcome] = []
        self._total = 0
        self._bar: Any = None
        self._last_line = -math.inf
        self.album: Album | None = None

    def __enter__(self) -> Self:
        return self

    def show(self, progress: Progress) -> None:
        self._total, outcome = progress.total, progress.outcome
        if outcome is None:
            return
        self._outcomes.append(outcome)
        if self._single or progress.seconds_left is None or outcome.status == Status.PLANNED:
            return
        left = f"{_duration(progress.seconds_left)} left"
        if sys.stderr.isatty():
            from tqdm import tqdm

            form = "{n}/{total} photos |{bar}| {desc}"
            self._bar = self._bar or tqdm(
                desc=left, initial=progress.done, total=self._total, bar_format=form, leave=False
            )
            self._bar.set_description_str(left, refresh=False)
            self._bar.update(progress.done - self._bar.n)
        elif time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            _say(f"{progress.done}/{self._total} photos, {left}")

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
        outcomes = self.album.outcomes if self.album else self._outcomes
        for outcome in outcomes:
            if self._list_plan and outcome.status == Status.PLANNED:
                line, encoding = _printable(f"{outcome.source} -> {outcome.output}"), sys.stdout.encoding or "utf-8"
                print(line.encode(encoding, "backslashreplace").decode(encoding))
        self._tell_notes(outcomes)
        for outcome in outcomes:
            if outcome.status == Status.DOUBTFUL:
                _say(f"{outcome.source}: doubtful, so left as it is")
        for outcome in outcomes:
            if outcome.error:
                _say(outcome.error)
        if outcomes and not self._single:
            _say(self._summary())
        if self.album and self.album.report:
            _say(f"the report is in {self.album.report}")

    def _tell_notes(self, outcomes: Sequence[Outcome]) -> None:
        """A phone's whole album has the same note, so each is told once."""
        noted: defaultdict[str, list[Path]] = defaultdict(list)
        for outcome in outcomes:
            unchanged = self._single and self._say_unchanged and outcome.status == Status.UNCHANGED
            for note in ("no shadow found",) * unchanged + outcome.notes:
                noted[note].append(outcome.source)
        for note, sources in noted.items():
            more = len(sources) - _NAMES_A_NOTE
            _say(", ".join(map(str, sources[:_NAMES_A_NOTE])) + f" and {more} more" * (more > 0) + f": {note}")

    def _summary(self) -> str:
        counts = Counter(outcome.status for outcome in self._outcomes if not outcome.up_to_date)
        parts = {words: counts[status] for status, words in _COUNTED.items()}
        parts["already up to date"] = len(self._outcomes) - counts.total()
        parts["not tried (run again to continue)"] = self._total - len(self._outcomes)
        summary = ", ".join(f"{count} {words}" for words, count in parts.items() if count)
        skipped = self.album.skipped if self.album else 0
        return f"{_some(self._total, 'photo')}: {summary}" + f"; skipped {_some(skipped, 'other file')}" * (skipped > 0)


def _some(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def _duration(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{math.ceil(seconds)} s" if seconds < 90 else f"{hours} h {minutes} min" if hours else f"{minutes} min"


def _printable(line: str) -> str:
    """A file's name can hold line breaks, terminal commands and bytes that are no text."""
    return "".join(repr(each)[1:-1] if category(each) in ("Cc", "Cs") else each for each in line)


def _say(line: str) -> None:
    print(f"softshadow: {_printable(line)}", file=sys.stderr)
