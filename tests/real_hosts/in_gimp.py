"""A batch script for GIMP's real window, which does what a user would."""

import time
from pathlib import Path

from driver import answer
from gi.repository import Babl, Gegl, Gimp, Gio

Gegl.init(None)
shown = {}


def image():
    return shown["image"]


def nodes(items=None):
    for item in reversed(items or image().get_layers()):
        yield from nodes(item.get_children()) if item.is_group() else [item]


def load(path):
    old = shown.get("display")
    shown["image"] = Gimp.file_load(Gimp.RunMode.NONINTERACTIVE, Gio.File.new_for_path(path))
    shown["display"] = Gimp.Display.new(image())
    if old:
        old.delete()
    Gimp.displays_flush()


def save(stem):
    Gimp.file_save(Gimp.RunMode.NONINTERACTIVE, image(), Gio.File.new_for_path(stem + ".xcf"), None)
    return stem + ".xcf"


def run(entry, mode, **arguments):
    Gimp.get_plug_in().set_pdb_error_handler(Gimp.PDBErrorHandler.PLUGIN)
    procedure = Gimp.get_pdb().lookup_procedure(f"softshadow-{entry}")
    assert procedure.get_menu_paths()[0].endswith("Light and Shadow")
    config = procedure.create_config()
    for name, value in {"run-mode": mode, "image": image(), **arguments}.items():
        config.set_property(name, value)
    config.set_core_object_array("drawables", image().get_selected_drawables())
    return procedure.run(config)


def trigger(entry):
    """Returns the error that the user gets, if any."""
    if run(entry, Gimp.RunMode.INTERACTIVE).index(0) not in (Gimp.PDBStatusType.SUCCESS, Gimp.PDBStatusType.CANCEL):
        return Gimp.get_pdb().get_last_error()
    return None


def store(index, text):
    list(nodes())[index].attach_parasite(Gimp.Parasite.new("softshadow-edit", 1, list(text.encode())))


def stored():
    """The text of each edit in the document."""
    ours = (node.get_parasite("softshadow-edit") for node in nodes() if "softshadow-edit" in node.get_parasite_list())
    return [bytes(byte & 255 for byte in parasite.get_data()).decode() for parasite in ours]


def script(strength):
    layer = run("remove", Gimp.RunMode.NONINTERACTIVE, strength=strength).index(1)
    return layer and layer.get_name()


def composite(path):
    visible = Gimp.Layer.new_from_visible(image(), image(), "visible")
    order = [0, 1] if visible.is_gray() else [0, 1, 2, 3]
    name = "Y'A float" if visible.is_gray() else "R'G'B'A float"
    Path(path).write_bytes(pixels(visible, Babl.get_name(Babl.format_with_space(name, visible.get_format()))))
    visible.delete()
    return [image().get_height(), image().get_width(), len(order)], "f4", order


def pixels(layer, format):
    buffer = layer.get_buffer()
    return buffer.get(buffer.get_extent(), 1.0, format, Gegl.AbyssPolicy.NONE)


def layers():
    dodges = Gimp.LayerMode.DODGE, Gimp.LayerMode.DODGE_LEGACY
    return [
        {"dodge": node.get_mode() in dodges, "opacity": node.get_opacity() / 100, "mask": bool(node.get_mask())}
        for node in nodes()
    ]


def layer_numbers():
    return [node.get_id() for node in nodes()]


def activate(index):
    image().set_selected_layers([list(nodes())[index]])


def set_opacity(index, opacity):
    list(nodes())[index].set_opacity(100 * opacity)


def paint_mask(index, x, y, width, height):
    mask = list(nodes())[index].get_mask()
    buffer = mask.get_buffer()
    buffer.set(Gegl.Rectangle.new(x, y, width, height), "Y u8", bytes(width * height))
    buffer.flush()
    mask.update(x, y, width, height)


def select(*area):
    image().select_rectangle(Gimp.ChannelOps.REPLACE, *area)


def deselect():
    Gimp.Selection.none(image())


def convert(kind):
    if kind == "unsupported":
        image().convert_indexed(Gimp.ConvertDitherType.NONE, Gimp.ConvertPaletteType.WEB, 0, False, False, "")
    else:
        image().convert_precision(Gimp.Precision.HALF_LINEAR if "half" in kind else Gimp.Precision.FLOAT_LINEAR)


def widen_canvas(left, top, width, height):
    image().resize(width, height, left, top)


def add_black_patch(x, y, width, height):
    patch = Gimp.Layer.new(image(), "patch", width, height, Gimp.ImageType.RGB_IMAGE, 100, Gimp.LayerMode.NORMAL)
    patch.set_offsets(x, y)
    image().insert_layer(patch, None, 0)


def host_seconds():
    """For the benchmark: reading the photo's layer, and adding a Dodge layer of that size."""
    start = time.perf_counter()
    (photo,) = image().get_layers()
    width, height, format = photo.get_width(), photo.get_height(), Babl.get_name(photo.get_format())
    layer = Gimp.Layer.new(image(), "bare", width, height, photo.type(), 100, Gimp.LayerMode.DODGE)
    source, buffer = photo.get_buffer(), layer.get_buffer()
    for top in range(0, height, 128):
        strip = Gegl.Rectangle.new(0, top, width, min(128, height - top))
        buffer.set(strip, format, source.get(strip, 1.0, format, Gegl.AbyssPolicy.NONE))
    buffer.flush()
    image().insert_layer(layer, None, 0)
    Gimp.displays_flush()
    seconds = time.perf_counter() - start
    image().remove_layer(layer)
    Gimp.displays_flush()
    return seconds


def entry_seconds():
    start = time.perf_counter()
    run("remove", Gimp.RunMode.INTERACTIVE)
    seconds = time.perf_counter() - start
    for layer in image().get_layers()[:-1]:
        image().remove_layer(layer)
    Gimp.displays_flush()
    return seconds


while True:
    answer(globals())
    time.sleep(0.01)
