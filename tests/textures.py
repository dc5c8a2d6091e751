"""Surfaces and strokes with a known truth, for the tests of Blend, Heal and Whiten."""

import cv2
import numpy as np

SHAPE = 300, 400


def surface(colour=(0.7, 0.6, 0.5), grain=0.03, seed=0, shape=SHAPE):
    """Fine grain under light that falls off to the left."""
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=shape), (0, 0), 0.8)
    light = np.linspace(0.9, 1.05, shape[1]) * (1 + grain * noise / noise.std())
    return (light[..., None] * colour).astype(np.float32)


def stroke(points, radius, soft=0.25, shape=SHAPE):
    """Its edge fades over the outer `soft` of the radius."""
    path = np.ones(shape, np.uint8)
    cv2.polylines(path, [np.int32([points[0], *points])], False, 0)
    distance = cv2.distanceTransform(path, cv2.DIST_L2, 5)
    return np.clip((radius - distance) / max(soft * radius, 1), 0, 1).astype(np.float32)


def stained(picture, where, gain=(0.75, 0.8, 0.9)):
    return picture * (1 + where[..., None] * (np.float32(gain) - 1))


def error(picture, truth, where):
    """In levels of 255."""
    return 255 * float(np.abs(picture - truth)[where].mean())


def detail(picture):
    return (picture - cv2.GaussianBlur(picture, (0, 0), 2)).mean(2)
