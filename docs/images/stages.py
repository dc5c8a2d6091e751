"""Draws stages.jpg from sample.jpg, with the shipped model."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from softshadow_plugin.core.arrays import from_floats
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.core.maps import resized
from softshadow_plugin.engine.render.layers import layers
from softshadow_plugin.engine.rules import Rules
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_plugin.engine.session import Session

HERE = Path(__file__).parent
WIDTH, CAPTION, GAP, COLUMNS = 440, 28, 6, 3

photo = read_photo(HERE / "sample.jpg")
relight = Session(photo, Networks.load()).relight()
unfitted = Rules(plain_surface=False, edge_fitting=False, grain=False, sharpening=False)
log_gain = sum(shadow.light.log_gain.values() for shadow in relight.layout.shadows)
panels = {
    "Photo": photo.pixels,
    "Find: the soft mask": relight.mask(),
    "Relight: the log gain": from_floats(log_gain / log_gain.max(), np.uint8),
    "That light, merely enlarged": Session(photo, Networks.load, rules=unfitted).relight(relight.edit).render(),
    "Fit: the Dodge layer": layers(relight).light,
    "Render: the result": relight.render(),
}
height = WIDTH * photo.size[1] // photo.size[0]
sheet = Image.new("RGB", (COLUMNS * (WIDTH + GAP) - GAP, 2 * (height + CAPTION)), "white")
for place, (caption, pixels) in enumerate(panels.items()):
    left, top = place % COLUMNS * (WIDTH + GAP), place // COLUMNS * (height + CAPTION)
    sheet.paste(Image.fromarray(resized(pixels, (height, WIDTH))), (left, top + CAPTION))
    ImageDraw.Draw(sheet).text((left + 2, top + 5), caption, "black", ImageFont.load_default(16))
sheet.save(HERE / "stages.jpg", quality=85)
