"""What a run would make of a photo, in the form in which the journal compares it with what was made."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path

from softshadow_plugin.core.digest import file_digest, fingerprint, text_digest
from softshadow_plugin.core.sidecar import sidecar_path
from softshadow_plugin.engine.album.model import Options
from softshadow_plugin.engine.album.original import Original
from softshadow_plugin.engine.album.record import Recipe, Record
from softshadow_plugin.engine.runtime import store
from softshadow_plugin.engine.session import ENGINE_VERSION

_VERSION_1_MODEL = "6322163c2eb4cdc5a0f4bef1cf80af7842ae254abb5bbb2cabbcb44a68eead51"
"""The SHA-256 of the weights that were shipped with version 1 of the journal."""
_VERSION_1_FORMATS = (None, "jpg", "png", "tiff", "webp", "avif", "heic", "psd", "ora")


class Recipes:
    def __init__(self, options: Options, *, single: bool, singled_out: bool) -> None:
        """Photos are `singled_out` when they are named by themselves, apart from the rest of their album."""
        self._options, self._single = options, single
        self._singled_out = singled_out and not options.saved_edits_win
        self.correcting = self._singled_out and options.corrects

    def of(self, original: Original, earlier: Record | None) -> Recipe:
        """`earlier` is the result that is in the photo's place now."""
        options, sidecar = self._options, original.sidecar()
        settings = {} if sidecar and options.saved_edits_win else options.settings
        request = text_digest(_prompts(options), self._masks, settings, options.include_doubtful, self._single)
        recipe = Recipe(text_digest(ENGINE_VERSION, self._model), request, sidecar, stripped=options.strip_metadata)
        if self.correcting:
            # Correcting one photo must not bring its place back into a folder that was made for sharing.
            return replace(recipe, stripped=recipe.stripped or bool(earlier and earlier.recipe.stripped))
        if self._singled_out and options.overwrite:
            return recipe
        results = [earlier] if earlier and earlier.source != original.key else original.results()
        last = results[0].recipe if results else Recipe()
        # An edit that was saved since is the user's later word.
        return replace(recipe, correction=last.correction) if recipe.sidecar in ("", last.sidecar) else recipe

    def asks_for(self, record: Record, recipe: Recipe, source: Path) -> bool:
        """Whether the record answers what the user asks now, if perhaps with an earlier engine."""
        if self.correcting:
            return False
        if record.is_version_1:
            if self._options.settings.keys() - {"strength"} or self._options.mask_files.keys() - {"mask"}:
                return False
            saved = sidecar_path(source).read_bytes() if recipe.sidecar else b""
            choices = self._options.format, self._options.include_doubtful, self._options.strip_metadata
            return record.recipe.request in self._version_1(self._options, choices, saved)
        if recipe.correction:
            return (record.recipe.correction, record.recipe.stripped) == (recipe.correction, recipe.stripped)
        return replace(record.recipe, engine=recipe.engine) == recipe

    def is_automatic(self, record: Record) -> bool:
        """Whether a result of version 1 is known to hold no saved edit, and no correction that this run lacks."""
        return record.recipe.request in self._automatic

    @cached_property
    def _masks(self) -> dict[str, str]:
        return {name: file_digest(path) for name, path in self._options.mask_files.items()}

    @cached_property
    def _model(self) -> str:
        return fingerprint(store.find_checkpoint(self._options.model))

    @cached_property
    def _automatic(self) -> set[str]:
        every = product((Options(), self._options), product(_VERSION_1_FORMATS, (False, True), (False, True)))
        return {digest for options, choices in every for digest in self._version_1(options, choices, b"")}

    def _version_1(self, options: Options, choices: tuple[str | None, bool, bool], saved: bytes) -> Iterator[str]:
        """Version 1 stored only one digest, so a recipe is recognised by working that out again."""
        mask = options.mask and self._version_1_mask
        for model in (_VERSION_1_MODEL, self._model):
            text = repr((model, mask, _prompts(options), (choices[0], options.strength, *choices[1:])))
            yield hashlib.sha256(text.encode() + saved).hexdigest()[:32]

    @cached_property
    def _version_1_mask(self) -> str | None:
        return fingerprint(self._options.mask) if self._options.mask else None


def _prompts(options: Options) -> list[list[list[float]]]:
    return [[list(map(float, each)) for each in kind] for kind in (options.clicks, options.keep, options.boxes)]
