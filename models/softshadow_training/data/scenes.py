"""Each kind of source, made into a photo with all that is known of its shadows."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats, Pixels, to_floats
from softshadow_training.data import drop_shadows, faces, lighting, pages, surfaces
from softshadow_training.data.catalogue import Catalogue, LabelledCatalogue
from softshadow_training.data.labels import MINOR, mask_path
from softshadow_training.data.lit_surface import lit_surface
from softshadow_training.data.outlines import drape, outline, soften
from softshadow_training.data.pairs import Pair, cropped_pair, truth_path
from softshadow_training.data.pictures import (
    GAMMA,
    SIDE,
    Window,
    luma,
    noise,
    paste,
    read_small,
    resize,
    thrice,
    thumbnail,
)

MINOR_WEIGHT = 0.03
"""How much a photo with minor shadows counts as having none. Most of its pixels are lit."""
CLOSE_SHARE, CLOSEST = 0.25, 0.3
"""How often a real photo is cropped as for a closer window, and to what share of its sides at least."""
LAMPS = 6
NEW_BACKDROP_SHARE = 0.4
INDOOR_SOFTNESS = 1.7, 3.6
VISIBLE = 6 / 255
"""A shadow that darkens by less counts for less, or the masker would learn to guess."""
NO_LEVEL = np.zeros((SIDE, SIDE, 2), np.float32)


class Scene(NamedTuple):
    pair: Pair
    """Its mask is the shadows that spoil the photo."""
    every: Floats
    known: Floats
    every_known: Floats
    """The weights of the two masks, 0 where nothing is known."""
    has_truth: bool
    level: Floats = NO_LEVEL
    """(H, W, 2), without `has_truth`: `LitSurface`'s area, in which the pair's truth is its colour, and `plain`."""

    @classmethod
    def of(cls, pair: Pair, every_weight: float = 1) -> Self:
        """Every shadow of the pair spoils it. With a low `every_weight`, it may have others."""
        known = 1 - (pair.mask - (luma(pair.truth) - luma(pair.photo)).clip(0) / VISIBLE).clip(0, 1)
        return cls(pair, pair.mask, known, known * np.maximum(every_weight, (4 * pair.mask).clip(0, 1)), True)


class Scenes:
    def __init__(self, catalogues: Sequence[Catalogue], size: int) -> None:
        self.catalogues, self.size, self.side = catalogues, size, size * 3 // 2

    def make(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Scene:
        if isinstance(catalogue, LabelledCatalogue):
            return self._labelled(rng, catalogue, shadowed)
        make = {
            "pairs": self._pair,
            "cut-outs": self._cut_out,
            "photos": self._photo,
            "surfaces": self._surface,
            "pages": self._page,
            "photographed-pages": self._photographed_page,
            "portraits": self._portrait,
            "lit-faces": self._lit_face,
        }[catalogue.source.kind]
        return Scene.of(make(rng, catalogue, shadowed))

    def _picture(self, rng: Generator, catalogue: Catalogue, smallest: float = 0.5) -> Floats:
        return to_floats(Window.random(rng, smallest, 0.1).of(thumbnail(catalogue.pick(rng), self.side), self.size))

    def _other(self, rng: Generator, kinds: tuple[str, ...], otherwise: Catalogue) -> Catalogue:
        fitting = [catalogue for catalogue in self.catalogues if catalogue.source.kind in kinds] or [otherwise]
        shares = np.array([catalogue.source.share for catalogue in fitting])
        return fitting[rng.choice(len(fitting), p=shares / shares.sum())]

    def _any_photo(self, rng: Generator, otherwise: Catalogue, smallest: float = 0.5) -> Floats:
        return self._picture(rng, self._other(rng, ("photos", "labelled"), otherwise), smallest)

    def _window(self, rng: Generator, turn: float) -> Window:
        close = rng.random() < CLOSE_SHARE
        return Window.random(rng, CLOSEST, turn, largest=0.7) if close else Window.random(rng, 0.7, turn)

    def _real(self, rng: Generator, catalogue: Catalogue) -> Pair:
        return cropped_pair(catalogue.source, catalogue.pick(rng), self.side, self._window(rng, 0.4), self.size)

    def _outline(self, rng: Generator, catalogue: Catalogue) -> Floats:
        """A drawn outline, or at times that of a real shadow."""
        lender = self._other(rng, ("pairs", "labelled"), catalogue)
        if rng.random() < 0.35:
            if isinstance(lender, LabelledCatalogue) and lender.masked:
                planes = thumbnail(lender.labels[lender.masked.pick(rng)].mask, self.side)
                shape = to_floats(Window.random(rng, 0.5, 0.5).of(planes, self.size)[..., 0])
                if shape.mean() > 0.03:
                    return shape
            elif lender.source.kind == "pairs":
                return np.clip(self._real(rng, lender).mask * 1.4 - 0.2, 0, 1)
        return outline(rng, self.size)

    def _cast(self, rng: Generator, pair: Pair, catalogue: Catalogue, relief: bool = False) -> Pair:
        """One synthetic shadow, or at times two."""
        indoors = catalogue.source.indoors
        for _ in range(1 + (rng.random() < 0.12)):
            shape = outline(rng, self.size, indoors) if indoors else self._outline(rng, catalogue)
            if relief and rng.random() < 0.5:
                shape = drape(rng, shape, luma(pair.truth))
            cover = (
                soften(rng, shape, *INDOOR_SOFTNESS) if indoors else soften(rng, shape, softest=4.2 if relief else 3.6)
            )
            pair = lighting.cast(rng, pair, cover, indoors)
        return pair

    def _labelled(self, rng: Generator, catalogue: LabelledCatalogue, shadowed: bool) -> Scene:
        real = shadowed and rng.random() >= catalogue.source.recast
        masked = catalogue.masked if real or not catalogue.has_plain else None
        label, window = catalogue.labels[(masked or catalogue).pick(rng)], self._window(rng, 0.12)
        whole = label.cropped(thumbnail(label.photo, self.side))
        photo = to_floats(window.of(whole, self.size))
        if not masked:
            pair = Pair.shadow_free(photo)
            pair = self._cast(rng, pair, catalogue, relief=True) if shadowed else pair
            return Scene.of(pair, MINOR_WEIGHT if label.label == MINOR else 1)
        planes = resize(thumbnail(label.mask, self.side), whole.shape[1], len(whole))
        spoiling, every, unknown = np.moveaxis(to_floats(window.of(planes, self.size)), 2, 0).copy()
        # From close up, nothing tells a scene's shadow from one that spoils.
        known = (1 - unknown) * (1 - (every - spoiling).clip(0) * (window.area < 0.4))
        truth, level = self._level(whole, planes, label.surface, window, photo) if label.surface else (photo, NO_LEVEL)
        return Scene(Pair(photo, truth, spoiling), np.maximum(every, spoiling), known, 1 - unknown, False, level)

    def _level(
        self, whole: Pixels, planes: Pixels, surface: Sequence[int], window: Window, photo: Floats
    ) -> tuple[Floats, Floats]:
        """`Scene`'s truth and level. They are worked out before the crop, which may leave no lit ground."""
        small, planes = (to_floats(resize(each, SIDE, SIDE)) for each in (whole, planes))
        lit = lit_surface(small, planes[..., :2].max(2), 1 - planes[..., 2], np.divide(surface, 255))
        colour, area = (window.of(each, self.size) for each in (lit.colour, lit.area))
        level = np.dstack([window.of(lit.area, SIDE) > 0.9, window.of(lit.plain, SIDE)])
        return paste(photo, colour, (area > 0.1).astype(np.float32)), level

    def _pair(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Pair:
        if not shadowed or rng.random() < catalogue.source.recast:
            free = thumbnail(truth_path(catalogue.source.folder, catalogue.pick(rng)), self.side)
            pair = Pair.shadow_free(to_floats(self._window(rng, 0.4).of(free, self.size)))
            return self._cast(rng, pair, catalogue) if shadowed else pair
        pair = self._real(rng, catalogue)
        if rng.random() < 0.4:
            pair = lighting.vary_depth(rng, pair)
        if rng.random() < 0.15:
            order = rng.permutation(3)
            pair = Pair(pair.photo.take(order, 2), pair.truth.take(order, 2), pair.mask)
        if rng.random() < 0.15:  # a second shadow, clear of the first, for keep-clicks to tell apart
            cover = soften(rng, outline(rng, self.size))
            pair = lighting.cast(rng, pair, cover) if (cover * pair.mask).mean() < 0.004 else pair
        return pair

    def _photo(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Pair:
        pair = Pair.shadow_free(self._picture(rng, catalogue, 0.45 if shadowed else 0.65))
        return self._cast(rng, pair, catalogue, relief=True) if shadowed else pair

    def _cut_out(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Pair:
        """A real thing with its own shadow, on its own backdrop or another, and at times the photographer's too."""
        path, window = catalogue.pick(rng), Window.random(rng, 0.75, 0.1)
        files = path, mask_path(catalogue.source.folder, path)
        photo, body = (to_floats(window.of(thumbnail(file, self.side), self.size)) for file in files)
        body = luma(body)
        if rng.random() < NEW_BACKDROP_SHARE:
            ground = self._picture(rng, self._other(rng, ("surfaces",), catalogue))
            photo, body = drop_shadows.set_before(rng, surfaces.backdrop(rng, ground), photo, body)
        pair = Pair.shadow_free(photo)
        if not shadowed:
            return pair
        pair = drop_shadows.dropped(rng, pair, body)
        return self._cast(rng, pair, catalogue, relief=True) if rng.random() < catalogue.source.recast else pair

    def _portrait(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Pair:
        portrait = read_small(catalogue.pick(rng), self.side)
        return faces.relit_portrait(rng, portrait, self._any_photo(rng, catalogue, 0.25), shadowed)

    def _lit_face(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Pair:
        shots, window = catalogue.pick_scene(rng), Window.random(rng, 0.8, 0)
        chosen = [to_floats(window.of(thumbnail(shots[i], self.side), SIDE)) for i in rng.choice(len(shots), LAMPS)]
        return faces.mixed_lights(rng, chosen, self.size, shadowed)

    def _surface(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Pair:
        ground = self._picture(rng, catalogue)
        if rng.random() < 0.3:
            ground = surfaces.wall(rng, ground)
        elif ground.mean() < 0.3 or rng.random() < 0.5:
            ground = surfaces.tinted(rng, ground, 0.25, 0.95)
        if rng.random() < 0.4:
            ground = surfaces.decorate(rng, ground, self._picture(rng, catalogue))
        ground = np.clip(ground * thrice(1 + rng.uniform(0, 0.04) * noise(rng, self.size, 3)), 0, 1)
        if rng.random() < 0.25:
            return surfaces.with_object(rng, ground, self._any_photo(rng, catalogue), shadowed)
        return self._cast(rng, Pair.shadow_free(ground), catalogue) if shadowed else Pair.shadow_free(ground)

    def _sheet(self, rng: Generator, catalogue: Catalogue) -> Floats:
        page = self._picture(rng, catalogue, 0.35)
        if rng.random() < 0.55:
            page = pages.typeset(rng, page, self._any_photo(rng, catalogue))
        return pages.lay_out(rng, page, self._picture(rng, self._other(rng, ("surfaces",), catalogue)))

    def _page(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Pair:
        page = self._sheet(rng, catalogue)
        return pages.under(rng, page, pages.random_light(rng, self.size)) if shadowed else pages.unshadowed(rng, page)

    def _photographed_page(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Pair:
        """Real light with no truth: it is measured, divided out, and put back on this page or another."""
        whole = thumbnail(catalogue.pick(rng), self.side)
        down, across = np.array(whole.shape[:2]) // 12  # the margin often shows the desk
        inner = whole[down : len(whole) - down, across : whole.shape[1] - across]
        photo = to_floats(Window.random(rng, 0.7, 0.6).of(inner, self.size))
        light = pages.measured_light(photo)
        printed = self._other(rng, ("pages",), catalogue)
        if printed is not catalogue and rng.random() < 0.5:
            page = self._sheet(rng, printed)
        else:
            page = np.clip(photo / light ** (1 / GAMMA), 0, 1)
        if not shadowed:
            return pages.unshadowed(rng, page)
        light **= rng.uniform(1, 1.8)
        return pages.under(rng, page, light * pages.random_light(rng, self.size) if pages.is_gentle(light) else light)
