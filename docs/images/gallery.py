"""Draws before-after.jpg from the rendered gallery-*.jpg, with no prompt: `python docs/images/gallery.py`."""

import argparse
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from softshadow_plugin import remove_shadows

HERE = Path(__file__).parent
SCENES = "product", "page", "ground"
WIDTH, HEIGHT, GAP = 560, 420, 8

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="default", help="a shipped model or a checkpoint")
model = parser.parse_args().model

sheet = Image.new("RGB", (len(SCENES) * (WIDTH + GAP) - GAP, 2 * HEIGHT + GAP), "white")
draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(22)
for column, scene in enumerate(SCENES):
    path = HERE / f"gallery-{scene}.jpg"
    pair = {"Before": Image.open(path), "After": Image.fromarray(remove_shadows(path, model=model).image)}
    for row, (caption, picture) in enumerate(pair.items()):
        left, top = column * (WIDTH + GAP), row * (HEIGHT + GAP)
        sheet.paste(picture.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS), (left, top))
        if column == 0:
            draw.text((left + 14, top + 10), caption, "black", font)
sheet.save(HERE / "before-after.jpg", quality=85, optimize=True)
