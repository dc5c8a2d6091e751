"""Photos to and from files, PIL images and arrays."""

from softshadow_plugin.core.files.in_memory import photo_from_array, photo_from_pil
from softshadow_plugin.core.files.reading import mask_from_photo, read_mask, read_photo
from softshadow_plugin.core.files.writing import write_photo

__all__ = ["mask_from_photo", "photo_from_array", "photo_from_pil", "read_mask", "read_photo", "write_photo"]
