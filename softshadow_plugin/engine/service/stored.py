"""What a host's document keeps with our layer, so that the work can be taken up again."""

import json
from dataclasses import replace

import numpy as np

from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import EditError
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.mask.find import same_picture
from softshadow_plugin.engine.render.reduction import Reduction

FORMAT_VERSION = 2
ALIKE = 0.6
"""Thumbnails that correlate less than this show different pictures."""


def to_text(edit: Edit, size: tuple[int, int], opacity: float) -> str:
    return json.dumps({"version": FORMAT_VERSION, "size": size, "opacity": opacity, "edit": edit.to_dict()})


def resumed(stored: str, size: tuple[int, int], opacity: float) -> Edit:
    """The edit for a photo that now has `size`, under a layer that now has `opacity`."""
    try:
        fields = json.loads(stored)
        if fields["version"] > FORMAT_VERSION:
            raise EditError("this layer was made by a newer SoftShadow; upgrade to change it")
        edit, (width, height) = Edit.from_dict(fields["edit"]), fields["size"]
        # In version 1 the opacity was always the strength. Now it is 1 where the strength is worked into the layer.
        worked_in = fields.get("opacity", edit.strength) != edit.strength
        same_shape = abs(width * size[1] - height * size[0]) <= max(width, height, *size)
    except (KeyError, TypeError, ValueError) as error:
        raise EditError("the edit stored with this layer is damaged; delete the layer and start again") from error
    edit = replace(edit, strength=opacity * edit.strength if worked_in else opacity)
    # Positions are shares of the photo, so they survive scaling but not cropping or turning.
    return edit if same_shape else _without_positions(edit)


def checked_against(edit: Edit, photo: Photo) -> Edit:
    """Without its positions if the picture was flipped or replaced. One that was only toned or retouched keeps them."""
    if edit.findings is None or not edit.guided or same_picture(edit.findings, reduction := Reduction(photo)):
        return edit
    then, now = (values - values.mean() for values in (edit.findings.thumbnail.values(), reduction.thumbnail))
    turns = [np.rot90(side, quarters) for side in (then, then.T) for quarters in range(4)]
    likeness = [np.vdot(turn, now) / (np.linalg.norm(then) * np.linalg.norm(now) + 1e-9) for turn in turns]
    return edit if likeness[0] >= max(*likeness, ALIKE) else _without_positions(edit)


def _without_positions(edit: Edit) -> Edit:
    return replace(edit.without_result(), clicks=(), boxes=(), mask=None, strokes=())
