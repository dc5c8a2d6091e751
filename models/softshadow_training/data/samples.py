"""The default model's samples: real and synthetic shadows, each with an edit that a user might want."""

from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats
from softshadow_training.data import edits, lighting, pages, surfaces
from softshadow_training.data.catalogue import Catalogue
from softshadow_training.data.outlines import drape, outline, soften
from softshadow_training.data.pairs import Pair, read_pair, truth_path
from softshadow_training.data.pictures import GAMMA, crop, luma, noise, read_small
from softshadow_training.data.stream import Stream, channel_first

Planes = TypeVar("Planes")


class Sample(NamedTuple, Generic[Planes]):
    """Arrays with the channel first, or batches of them as tensors."""

    photo: Planes
    truth: Planes
    mask: Planes
    edited_truth: Planes
    edited_mask: Planes
    """What the user's clicks or brush should lead to."""
    painted_mask: Planes


class Samples(Stream[Sample[Floats]]):
    KINDS = ("pairs", "photos", "surfaces", "pages", "photographed-pages")

    @property
    def side(self) -> int:
        return 2 * self.size

    def make(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Sample[Floats]:
        make = {
            "pairs": self._pair,
            "photos": self._photo,
            "surfaces": self._surface,
            "pages": self._page,
            "photographed-pages": self._photographed_page,
        }[catalogue.source.kind]
        pair = lighting.develop(rng, make(rng, catalogue, shadowed))
        edited = edits.random_edit(rng, pair)
        planes = *pair, edited.truth, edited.mask, edits.painted(rng, edited.mask)
        return Sample(*map(channel_first, planes))

    def _picture(self, rng: Generator, catalogue: Catalogue, smallest: float = 0.5) -> Floats:
        return crop(rng, read_small(catalogue.pick(rng), self.side), self.size, smallest, turn=0.1)

    def _other(self, rng: Generator, kind: str, otherwise: Catalogue) -> Catalogue:
        fitting = [catalogue for catalogue in self.catalogues if catalogue.source.kind == kind] or [otherwise]
        shares = np.array([catalogue.source.share for catalogue in fitting])
        return fitting[rng.choice(len(fitting), p=shares / shares.sum())]

    def _real(self, rng: Generator, catalogue: Catalogue) -> Pair:
        pair = read_pair(catalogue.source, catalogue.pick(rng), self.side * 3 // 4)
        return Pair.unstack(crop(rng, np.dstack(pair), self.size, 0.6))

    def _cast(self, rng: Generator, pair: Pair, catalogue: Catalogue, relief: bool = False) -> Pair:
        """One synthetic shadow, or at times two. Some borrow the outline of a real one."""
        for _ in range(1 + (rng.random() < 0.12)):
            lender = self._other(rng, "pairs", catalogue)
            if lender.source.kind == "pairs" and rng.random() < 0.3:
                shape = np.clip(self._real(rng, lender).mask * 1.4 - 0.2, 0, 1)
            else:
                shape = outline(rng, self.size)
            if relief and rng.random() < 0.5:
                shape = drape(rng, shape, luma(pair.truth))
            pair = lighting.cast(rng, pair, soften(rng, shape))
        return pair

    def _pair(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Pair:
        if not shadowed or rng.random() < catalogue.source.recast:
            free = read_small(truth_path(catalogue.source.folder, catalogue.pick(rng)), self.side * 3 // 4)
            pair = Pair.shadow_free(crop(rng, free, self.size, 0.6))
            return self._cast(rng, pair, catalogue) if shadowed else pair
        pair = self._real(rng, catalogue)
        if rng.random() < 0.4:
            pair = lighting.vary_depth(rng, pair)
        if rng.random() < 0.15:
            order = rng.permutation(3)
            pair = Pair(pair.photo[..., order], pair.truth[..., order], pair.mask)
        if rng.random() < 0.15:  # a second shadow, clear of the first, for keep-clicks to tell apart
            cover = soften(rng, outline(rng, self.size))
            pair = lighting.cast(rng, pair, cover) if (cover * pair.mask).mean() < 0.004 else pair
        return pair

    def _photo(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Pair:
        pair = Pair.shadow_free(self._picture(rng, catalogue, 0.45 if shadowed else 0.65))
        return self._cast(rng, pair, catalogue, relief=True) if shadowed else pair

    def _surface(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Pair:
        ground = self._picture(rng, catalogue)
        if ground.mean() < 0.3 or rng.random() < 0.5:
            ground = surfaces.tinted(rng, ground, 0.25, 0.95)
        if rng.random() < 0.5:
            ground = surfaces.decorate(rng, ground, self._picture(rng, catalogue))
        ground = np.clip(ground * (1 + rng.uniform(0, 0.04) * noise(rng, self.size, 3))[..., None], 0, 1)
        if rng.random() < 0.55:
            skin = self._picture(rng, self._other(rng, "photos", catalogue))
            return surfaces.with_object(rng, ground, skin, shadowed)
        return self._cast(rng, Pair.shadow_free(ground), catalogue) if shadowed else Pair.shadow_free(ground)

    def _sheet(self, rng: Generator, catalogue: Catalogue) -> Floats:
        page = self._picture(rng, catalogue, 0.35)
        if rng.random() < 0.55:
            page = pages.typeset(rng, page, self._picture(rng, self._other(rng, "photos", catalogue)))
        return pages.lay_out(rng, page, self._picture(rng, self._other(rng, "surfaces", catalogue)))

    def _page(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Pair:
        page = self._sheet(rng, catalogue)
        return pages.under(rng, page, pages.random_light(rng, self.size)) if shadowed else pages.unshadowed(rng, page)

    def _photographed_page(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Pair:
        """Real light with no truth: it is measured, divided out, and put back on this page or another."""
        whole = read_small(catalogue.pick(rng), self.side)
        down, across = np.array(whole.shape[:2]) // 12  # the margin often shows the desk
        photo = crop(rng, whole[down : len(whole) - down, across : whole.shape[1] - across], self.size, 0.7, turn=0.6)
        light = pages.measured_light(photo)
        printed = self._other(rng, "pages", catalogue)
        if printed is not catalogue and rng.random() < 0.5:
            page = self._sheet(rng, printed)
        else:
            page = np.clip(photo / light ** (1 / GAMMA), 0, 1)
        if not shadowed:
            return pages.unshadowed(rng, page)
        light **= rng.uniform(1, 1.8)
        return pages.under(rng, page, light * pages.random_light(rng, self.size) if pages.is_gentle(light) else light)
