"""Photographed pages: print, paper and desk, under a hand's or a phone's shadow and a lamp's falloff."""

import cv2
import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats, from_floats, to_floats
from softshadow_training.data.lighting import darken, transmission
from softshadow_training.data.outlines import outline, soften
from softshadow_training.data.pairs import Pair, soft_mask
from softshadow_training.data.pictures import (
    GAMMA,
    SIDE,
    blur,
    colour,
    light_tint,
    luma,
    noise,
    paste,
    resize,
    scaled,
    thrice,
)
from softshadow_training.data.surfaces import tinted


def typeset(rng: Generator, page: Floats, picture: Floats) -> Floats:
    """Add what a magazine or a slide has, and a scan of plain text lacks: headlines, panels and pictures."""
    page, size = page.copy(), len(page)
    for _ in range(rng.integers(1, 6)):
        top, left = rng.integers(0, size * 7 // 8, 2).tolist()
        height, width = (rng.uniform([0.04, 0.15], [0.4, 0.9]) * size).astype(int)
        panel, kind = page[top : top + height, left : left + width], rng.random()
        if kind < 0.3:
            panel[:] = resize(picture, panel.shape[1], panel.shape[0])
        elif kind < 0.55:
            panel *= colour(rng, 0.6, 1)
        elif kind < 0.7:
            panel[:] = paste(np.ones_like(panel), colour(rng, 0.05, 0.8), luma(panel))
        else:
            ink, words = np.zeros((size, size), np.uint8), "".join(rng.choice(list("ETAOINSetaoinshrdlu   "), 14))
            font, scale = int(rng.choice([0, 2, 3])), rng.uniform(0.3, 1.1) * size / SIDE
            cv2.putText(ink, words, (left // 2, top + 12), font, scale, 255, int(rng.integers(1, 5)), cv2.LINE_AA)
            page = paste(page, colour(rng, 0.02, 0.6), ink.astype(np.float32) / 255)
    return page


def lay_out(rng: Generator, page: Floats, desk: Floats) -> Floats:
    """Print a page on tinted paper, tilt it, and let the desk show around some."""
    size = len(page)
    paper = colour(rng, 0.7, 0.95) if rng.random() < 0.1 else rng.uniform(0.62, 0.97) * light_tint(rng, 0.06, 0.09)
    page = (page / max(float(np.quantile(page[::4, ::4], 0.9)), 0.3)).clip(0, 1.03) ** rng.uniform(0.9, 1.8)
    page = scaled(page, paper) * thrice(1 + 0.004 * noise(rng, size, 40) + 0.004 * noise(rng, size, 5))
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    margin = rng.uniform(0.02, 0.13) if rng.random() < 0.3 else -0.06
    moved = corners + (1 - 2 * corners) * margin + rng.uniform(-0.05, 0.05, (4, 2))
    view = cv2.getPerspectiveTransform(corners * size, (moved * size).astype(np.float32))
    sheet = cv2.warpPerspective(page, view, (size, size), borderMode=cv2.BORDER_REPLICATE)
    cover = cv2.warpPerspective(np.ones((size, size), np.float32), view, (size, size))
    return paste(tinted(rng, desk, 0.05, 0.7), sheet, cover).clip(0, 1)


def _relative(light: Floats) -> Floats:
    """Light as a share of that on the brightest part of the page."""
    some = light[::4, ::4]
    brightness = luma(some)
    return np.minimum(scaled(light, 1 / some[brightness >= np.quantile(brightness, 0.8)].mean(0)), 1)


def _falloff(rng: Generator, size: int, steepest: float) -> Floats:
    y, x = np.indices((size, size), np.float32) / size - rng.random((2, 1, 1), np.float32)
    distance = x * x + y * y + 0.06 * noise(rng, size, 4)
    return _relative(thrice(np.exp(-rng.uniform(0.1, steepest) * distance)))


def unshadowed(rng: Generator, page: Floats) -> Pair:
    """No lamp lights a page evenly, and that alone is no reason to change it."""
    return Pair.shadow_free(darken(rng, page, _falloff(rng, len(page), 0.6)) if rng.random() < 0.75 else page)


def is_gentle(light: Floats) -> bool:
    """Whether it could be a lamp's falloff alone."""
    return bool(np.quantile(luma(light[::4, ::4]), 0.03) > 0.65)


def random_light(rng: Generator, size: int) -> Floats:
    light = np.ones((size, size, 3), np.float32)
    shape = outline(rng, size, indoors=True)
    for lamp in range(rng.choice([1, 1, 1, 2, 3])):
        if lamp:  # several lamps throw shifted copies of one shadow
            shift = np.c_[np.eye(2), rng.normal(0, size / 9, 2)]
            shape = cv2.warpAffine(shape, shift, (size, size), borderMode=cv2.BORDER_REPLICATE)
        stops = np.exp(rng.uniform(-1.1, 1.2)) / (1 + lamp)
        light *= transmission(rng, soften(rng, shape, 0.7, 4.4), stops, tint=0.8)
    return _relative(light * _falloff(rng, size, 0.8) if rng.random() < 0.6 else light)


def measured_light(photo: Floats) -> Floats:
    """The light on a photographed page of sparse writing: what is left when the ink is closed over."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (15, 15))
    small = from_floats(resize(photo, SIDE, SIDE), np.uint8)
    paper = to_floats(cv2.medianBlur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, disc), 15))
    return resize(_relative((blur(paper, 2) + 1e-3) ** GAMMA).clip(0.03, 1), len(photo), len(photo))


def under(rng: Generator, page: Floats, light: Floats) -> Pair:
    return Pair(darken(rng, page, light), page, soft_mask(1 - luma(light) ** (1 / GAMMA), floor=0.005))
