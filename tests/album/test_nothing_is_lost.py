"""Random sequences of what people do to a folder of photos, and three things that hold after every run."""

import io
import random
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from album.stand_in import DOUBTFUL, LIT, SHADOW, level, listing, located, noise, put, retouch, tag
from softshadow_plugin.engine.album import Options, run_album
from softshadow_plugin.engine.album.journal import JOURNAL_NAME

STEPS = 30
NAMES = ["a.png", "b.png", "day/a.png", "Best/a.png", "Best/c.png"]
LIT_EDGE = np.s_[:, -12:]
"""No result or retouch changes these pixels, so they tell which photo a file shows."""
RESULT_SPECK = 50
"""A retouch of a result is darker than this, and one of an original is not."""


class Killed(BaseException):
    pass


class World:
    def __init__(self, root, seed, networks, monkeypatch):
        self.rng, self.networks, self.monkeypatch = random.Random(seed), networks, monkeypatch
        self.photos, self.outputs = root / "in", [root / "out", root / "out", root / "in/Best"]
        self.root, self.originals, self.edges = root, set(), {}
        self.retouched, self.corrected = set(), set()
        self.add()

    def add(self):
        """A new photo, which may take the place of an old one."""
        path, seed = self.photos / self.rng.choice(NAMES), len(self.edges)
        put(path, self.rng.choice([SHADOW, SHADOW, DOUBTFUL, LIT]), seed=seed, exif=located())
        self.edges[(LIT + noise(seed))[LIT_EDGE].tobytes()] = seed
        self.originals.add(path)
        self.retouched.discard(path)
        self.corrected.discard(path)

    def any_original(self):
        return self.rng.choice(sorted(self.originals))

    def tag(self):
        tag(self.any_original(), str(self.rng.random()))

    def retouch(self):
        retouch(self.any_original(), self.rng.randrange(210, 256))

    def rename(self):
        old, new = self.any_original(), self.photos / self.rng.choice(NAMES)
        if not new.exists():
            new.parent.mkdir(exist_ok=True)
            self.originals ^= {old, old.rename(new)}
            self.retouched.discard(new)
            self.corrected.discard(new)

    def retouch_a_result(self):
        if results := sorted(self.pictures().keys() - self.originals):
            self.retouched.add(retouch(self.rng.choice(results), self.rng.randrange(RESULT_SPECK)))

    def album(self):
        def sometimes():
            return self.rng.random() < 0.25

        options = Options(
            format=self.rng.choice([None, None, "tiff"]),
            strength=self.rng.choice([None, None, 0.8]),
            **{name: sometimes() for name in ("overwrite", "strip_metadata", "save_mask", "include_doubtful")},
        )
        self.run(self.photos, options, killed=sometimes())

    def correct(self):
        photo = self.any_original()
        overwrite = photo.parent == self.photos and self.rng.random() < 0.5
        album = self.run(photo, Options(strength=self.rng.uniform(0.1, 0.5), overwrite=overwrite))
        self.corrected.update(outcome.output for outcome in album.outcomes if outcome.output)

    def pictures(self):
        """Each picture's bytes, which photo it shows, and how dark its shadow is."""
        paths = [self.root / name for name in listing(self.root) if ".mask" not in name]
        return {p: (p.read_bytes(), self.edges[np.array(Image.open(p))[LIT_EDGE].tobytes()], level(p)) for p in paths}

    def run(self, given, options, killed=False):
        output, before, album = self.rng.choice(self.outputs), self.pictures(), None
        in_input = listing(self.photos)
        with self.monkeypatch.context() as patch, suppress(Killed):
            if killed:
                patch.setattr(Path, "replace", dying(Path.replace, self.rng.randrange(6)))
            album = run_album([given], output, lambda: self.networks, options)
        if album is None:
            with (output / JOURNAL_NAME).open("a") as journal:
                journal.write('\n{"version": 2, "outp')
        self.check_nothing_is_lost(before, self.pictures(), options, given)
        self.check_look_alikes_are_kept(before)
        if album and given == self.photos:
            assert self.originals <= {outcome.source for outcome in album.outcomes}
            assert len(album.outcomes) + album.earlier_results + album.skipped == len(in_input)
            assert all(each.in_the_way or "an original" in each.error for each in album.outcomes if each.error)
        return album

    def check_look_alikes_are_kept(self, before):
        """A retouch may as well be a second shot, so each state of a photo that had a result still has one."""
        states = {speck(path) for path in self.root.rglob("*.*") if path.suffix in (".png", ".tif")}
        for state in (speck(io.BytesIO(data)) for data, *_ in before.values()):
            assert state in states or state[0] < RESULT_SPECK

    def check_nothing_is_lost(self, before, after, options, given):
        for path, (data, photo, shade) in before.items():
            if path in after and after[path][0] == data:
                continue
            assert path not in self.originals
            assert photo in {before[original][1] for original in self.originals}, "the last copy of a photo"
            heirs = [path] if path in after else after.keys() - self.originals
            shades = {each: after[each][2] for each in heirs if after[each][1] == photo}
            assert shades, "replaced by another photo"
            assert path not in self.retouched or (options.overwrite and path in after)
            if path in self.corrected and given == self.photos:
                same = {each for each in shades if shades[each] == pytest.approx(shade, abs=1)}
                assert same or path in self.retouched, "a correction was undone"
            self.retouched.discard(path)
            if path not in after:
                self.corrected.discard(path)


def speck(file):
    """The level of the place that a retouch paints, and which photo it is."""
    pixels = np.array(Image.open(file))
    return pixels[5, -20].min(), pixels[LIT_EDGE].tobytes()


def dying(rename, renames_left):
    """Dies between putting a file on record and giving it its name, which is the worst moment."""
    allowed = threading.Semaphore(renames_left)

    def replace(self, target):
        if not allowed.acquire(blocking=False):
            raise Killed
        return rename(self, target)

    return replace


@pytest.mark.parametrize("seed", range(12))
def test_nothing_is_lost(tmp_path, stand_in, monkeypatch, seed):
    world = World(tmp_path, seed, stand_in, monkeypatch)
    others = [world.add, world.add, world.tag, world.retouch, world.rename, world.retouch_a_result, world.correct]
    for _ in range(STEPS):
        world.rng.choice([*others, *[world.album] * 4])()
    world.album()
