"""Small sRGB pictures of photo files."""

from pathlib import Path

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QImage, QImageReader

from softshadow_gui.state.display import SRGB, to_image
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.core.files.formats import format_named
from softshadow_plugin.engine.render.reduction import Reduction

SIZE = QSize(256, 256)
WITHIN = Qt.AspectRatioMode.KeepAspectRatio


def thumbnail(path: Path) -> QImage:
    """Empty if the file cannot be read."""
    if format_named(path.suffix) == "jpg" and path.is_file():
        reader = QImageReader(str(path))  # it decodes a JPEG at an eighth of its size, which is several times faster
        reader.setAutoTransform(True)
        reader.setScaledSize(reader.size().scaled(SIZE, WITHIN))
        image = reader.read()
        return image.convertedToColorSpace(SRGB, QImage.Format.Format_RGB32) if image.colorSpace().isValid() else image
    try:
        photo = read_photo(path)
    except PhotoError:
        return QImage()
    grid = Reduction(photo)
    image = to_image(grid.pixels, None if photo.alpha is None else grid.shrunk(photo.alpha), photo.colour)
    return image.scaled(SIZE, WITHIN, Qt.TransformationMode.SmoothTransformation)
