import os
import stat
import sys

import numpy as np
import pytest
from PIL import ExifTags, Image
from PyQt6.QtGui import QColorSpace
from PyQt6.QtWidgets import QApplication, QFileDialog

from softshadow_gui.widgets.export_dialog import ExportDialog


def test_format_quality_size_colour_and_location_are_used_and_remembered(launch, shadowed, tmp_path):
    exif, wide = Image.Exif(), QColorSpace(QColorSpace.NamedColorSpace.DisplayP3).iccProfile().data()
    exif[ExifTags.Base.Artist], exif[ExifTags.IFD.GPSInfo] = "Me", {1: "N", 2: (51.0, 30.0, 0.0)}
    shadowed.save(tmp_path / "trip.jpg", exif=exif, icc_profile=wide, quality=95)
    user = launch().open(tmp_path / "trip.jpg")
    user.keys("Ctrl+E")
    dialog = user.dialog(ExportDialog)
    user.qtbot.keyClicks(dialog.format, "W")
    assert dialog.name.text() == "trip no shadow.webp"
    for field, value in ((dialog.quality, 20), (dialog.longest_side, 320)):
        field.unset.click()
        field.number.setValue(value)
    dialog.srgb.click()
    dialog.remove_location.click()
    dialog.accept()
    user.settle()
    with Image.open(tmp_path / "trip no shadow.webp") as result:
        assert (result.format, result.size) == ("WEBP", (320, 240)) and result.info["icc_profile"] != wide
        assert result.getexif()[ExifTags.Base.Artist] == "Me" and not result.getexif().get_ifd(ExifTags.IFD.GPSInfo)
    assert (tmp_path / "trip no shadow.webp").stat().st_size < 8000

    user.export("layers", "Ctrl+Shift+E")
    assert (tmp_path / "layers.psd").read_bytes().startswith(b"8BPS")
    user = launch().open(tmp_path / "trip.jpg").export("again")
    assert (tmp_path / "again.webp").read_bytes() == (tmp_path / "trip no shadow.webp").read_bytes()


def test_a_typed_extension_chooses_the_format_and_a_file_in_the_way_is_asked_about(user, tmp_path):
    (there := tmp_path / "v1.2.tif").write_text("mine")
    user.export("v1.2.tif").answer("Cancel")
    assert user.settle() and there.read_text() == "mine"
    user.dialog(ExportDialog).accept()
    user.answer("Replace")
    assert user.settle() and Image.open(there).format == "TIFF"


def test_no_export_replaces_an_original_of_the_album(launch, photo, shadowed, tmp_path):
    shadowed.save(other := tmp_path / "other.png")
    before, user = (photo.read_bytes(), other.read_bytes()), launch().open(tmp_path)
    for original in (photo, other):
        user.export(original.name).dialog(ExportDialog).reject()
        user.window.exports.mask.trigger()
        user.dialog(QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
        assert "original" in user.pick(original).banner("export failed").text.text()
    assert (photo.read_bytes(), other.read_bytes()) == before


@pytest.mark.skipif(sys.platform == "win32", reason="about POSIX permissions")
def test_exports_are_as_private_and_as_old_as_the_photo(launch, photo, tmp_path):
    photo.chmod(0o600)
    os.utime(photo, (1e9, 1e9))
    user = launch().open(photo).export("flat.jpg").export("layers.ora")
    user.window.exports.mask.trigger()
    user.pick(tmp_path / "mask.png")
    for name in ("flat.jpg", "layers.ora", "mask.png"):
        status = (tmp_path / name).stat()
        assert (stat.S_IMODE(status.st_mode), status.st_mtime) == (0o600, 1e9), name


def test_an_export_has_the_newest_edit_and_outlasts_the_window(user, tmp_path, shadowed):
    user.keys("Ctrl+E")
    user.slider("strength").setValue(0)
    user.window.workspace.give_up()
    user.dialog(ExportDialog).accept()
    user.window.close()
    user.until(lambda: not user.window.isVisible())
    assert np.array_equal(Image.open(tmp_path / "beach no shadow.png"), shadowed)


def test_the_clipboard(user, tmp_path):
    user.keys("Ctrl+C")
    user.settle()
    QApplication.clipboard().image().save(str(tmp_path / "copied.png"))
    assert np.array_equal(Image.open(tmp_path / "copied.png"), user.result())
