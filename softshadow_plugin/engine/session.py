"""One photo, encoded once, answering any number of edits."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar, cast

import cv2
import numpy as np

from softshadow_models.checkpoint import ADD, EMPTY, KEEP, PROMPT_SLOTS
from softshadow_plugin.core.arrays import Floats, Pixels, from_floats, to_floats
from softshadow_plugin.core.edit import Click, Edit
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.maps import brightness, highest, lowest, resized
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.core.strokes import Paint
from softshadow_plugin.engine.light import colour as light
from softshadow_plugin.engine.light.fitting import Fit, fit
from softshadow_plugin.engine.light.guide import Guide
from softshadow_plugin.engine.light.paper import Paper
from softshadow_plugin.engine.mask.region import region
from softshadow_plugin.engine.mask.soft_mask import confidence, soft_mask, without_doubts, without_overspill
from softshadow_plugin.engine.render.reduction import Reduction
from softshadow_plugin.engine.render.relight import Relight
from softshadow_plugin.engine.runtime.networks import Networks

T = TypeVar("T")

UNSEEN = 0.004
"""A log gain that moves white by one level in 255. It is taken off, so that the gain ends somewhere."""


class Session:
    """Each step keeps its last answer, so an edit costs only what it changes. Use it from one thread at a time."""

    def __init__(self, photo: Photo, networks: Networks, job: Job | None = None) -> None:
        job = job or Job()
        self.photo, self.networks = photo, networks
        self.reduction = Reduction(photo)
        job.check()
        self._features = networks.encode(self.reduction.view(networks.info.working_size))
        self._automatic = without_doubts(self._decode(()), networks.info.least_peak)
        self._small = self.reduction.view(networks.info.remover_size)
        self._level = self.reduction.guide.relit(np.zeros(self._small.shape[:2], np.float32))
        self._paper = Paper(self.reduction)
        self._settled = Paint.blank(self.reduction.shape)
        self._steps: dict[str, tuple[Hashable, Any]] = {}
        job.check()

    def relight(self, edit: Edit | None = None, job: Job | None = None) -> Relight:
        """The same edit always gives the same result, whatever was asked before."""
        edit, job, reduction = edit or Edit(), job or Job(), self.reduction

        def step(name: str, inputs: Hashable, work: Callable[[], T]) -> T:
            job.check()
            if name not in self._steps or self._steps[name][0] != inputs:
                self._steps[name] = inputs, work()
            return cast(T, self._steps[name][1])

        confines = edit.boxes, edit.mask
        prompts = edit.clicks, confines
        allowed = step("region", confines, lambda: region(*confines, self.photo.size))
        on_grid = step(
            "grid region", confines, lambda: None if allowed is None else to_floats(reduction.shrunk(allowed))
        )
        found = step("found", prompts, lambda: self._find(edit.clicks, on_grid))
        paint = step("paint", edit.strokes, lambda: self._paint(edit))
        # The remover reads a shadow's depth off its edge, so it is shown whole shadows. Erasing and boxes come after.
        added = step("added", edit.strokes, lambda: resized(paint.added, found.shape))
        shown = step(
            "shown", (prompts, edit.strokes), lambda: _painted(found, without_overspill(added, found, self._level))
        )
        seen = shown.tobytes()
        log_gain, edges = step("gain", seen, lambda: self._log_gain(shown))
        fitted = step("fit", seen, lambda: fit(brightness(log_gain) / edges.gamma, edges, reduction.guide, job))
        looks = edit.warmth, edit.tint
        return Relight(
            reduction,
            fit=step("finish", (seen, edit.strokes, edit.softness), lambda: _finished(fitted, paint, edit.softness)),
            colour=step(
                "colour", (seen, looks), lambda: resized(light.channel_shares(log_gain, *looks), reduction.shape)
            ),
            allowed=step("allowed", (prompts, edit.strokes), lambda: self._allowed(allowed, edit, found, paint)),
            soft_mask=step("mask", (prompts, edit.strokes), lambda: _final_mask(found, on_grid, paint)),
            strength=edit.strength,
            confidence=1.0 if edit.guided else confidence(found),
        )

    def _find(self, clicks: Sequence[Click], allowed: Floats | None) -> Floats:
        within = None if allowed is None else resized(allowed, self._level.shape)
        return soft_mask(self._automatic, self._decode, clicks, within, self._level)

    def _decode(self, clicks: Sequence[Click]) -> Floats:
        slots = max(len(clicks), PROMPT_SLOTS)
        points, labels = np.zeros((slots, 2), np.float32), np.full(slots, EMPTY, np.int64)
        for slot, click in enumerate(clicks):
            points[slot], labels[slot] = (click.x, click.y), KEEP if click.keep else ADD
        return self.networks.decode(self._features, points, labels)

    def _paint(self, edit: Edit) -> Paint:
        """The last stroke may still be growing, so only those before it are kept as drawn."""
        self._settled = self._settled.repainted(edit.strokes[:-1])
        return self._settled.repainted(edit.strokes, self._steps["paint"][1] if "paint" in self._steps else None)

    def _log_gain(self, mask: Floats) -> tuple[Floats, Guide]:
        """In the photo's own space, with the guide to fit it against."""
        if not mask.any():
            return np.zeros((*mask.shape, self.photo.pixels.shape[2]), np.float32), self.reduction.guide
        log_gain = self.networks.remove(self._features, self._small, mask)
        log_gain, guide = self._paper.finish(np.clip(2 * (log_gain - UNSEEN), 0, log_gain))
        return light.own_log_gain(log_gain, self._small, self.photo.colour), guide

    def _allowed(self, allowed: Pixels | None, edit: Edit, found: Floats, paint: Paint) -> Pixels | None:
        if allowed is None:
            return None
        if edit.mask:
            # Its greys cap the soft mask rather than multiply it. So a feathered selection fades the work out, and a
            # saved soft mask does not weaken its own penumbra twice.
            needed = from_floats(lowest(found, 1).clip(1 / 8, 1), np.uint8)
            allowed = cv2.divide(allowed, cv2.resize(needed, self.photo.size), scale=255)
        if paint.added.any():
            allowed = cv2.max(allowed, cv2.resize(from_floats(highest(paint.added, 1), np.uint8), self.photo.size))
        return allowed


def _painted(mask: Floats, added: Floats) -> Floats:
    return mask + (1 - mask) * added


def _final_mask(found: Floats, allowed: Floats | None, paint: Paint) -> Floats:
    mask = resized(found, paint.added.shape)
    if allowed is not None:
        mask = np.minimum(mask, allowed)
    return _painted(mask, paint.added) * (1 - paint.erased) if paint.strokes else mask


def _finished(fitted: Fit, paint: Paint, softness: float) -> Fit:
    layer, sharpness = fitted.layer, fitted.sharpness
    if softness:
        side = 2 * round(softness * max(layer.shape) / 100) + 1
        layer, sharpness = cv2.blur(cv2.blur(layer, (side, side)), (side, side)), sharpness * (side == 1)
        layer[layer < 1e-4] = 0
    if paint.strokes:
        layer, sharpness = layer * (1 - paint.erased), sharpness * (1 - paint.erased)
    return Fit(layer, sharpness)
