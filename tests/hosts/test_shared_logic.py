import ast
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from softshadow_plugin import hosts
from softshadow_plugin.hosts.document import REPAIR_MARK, Area, find_place
from softshadow_plugin.hosts.exchange import HostError

CANVAS = Area(0, 0, 100, 80)
BOUNDS = {"text": Area(5, 5, 20, 10), "away": Area(200, 0, 50, 50), "overhanging": Area(-10, 60, 50, 50)}
areas = st.builds(Area, st.integers(-99, 99), st.integers(-99, 99), st.integers(1, 40_000), st.integers(1, 5_000))


def place(names, active, refine=False, selected=None):
    """Layers are named from the bottom up."""
    layers = names.split()
    document = SimpleNamespace(
        canvas=CANVAS,
        siblings=lambda: (layers, layers.index(active)),
        visible=lambda layer: layer != "hidden",
        stored=lambda layer: {"ours": "{}", "repair": REPAIR_MARK}.get(layer.rstrip("12")),
        bounds=lambda layer: BOUNDS.get(layer, CANVAS),
        selected=lambda: selected,
    )
    return find_place(document, refine)


@pytest.mark.parametrize(
    ("names", "active", "below", "replaced"),
    [
        ("photo text", "photo", "photo", None),
        ("photo ours", "photo", "photo", "ours"),
        ("photo ours", "ours", "photo", "ours"),
        ("photo ours1 ours2", "photo", "ours1", "ours2"),
        ("photo ours1 ours2", "ours1", "photo", "ours1"),
        ("photo text ours", "photo", "text", "ours"),
        ("photo ours1 other ours2", "photo", "photo", "ours1"),
        ("photo text ours", "ours", "text", "ours"),
        ("photo ours other", "other", "other", None),
    ],
)
def test_the_layer_made_before_is_found(names, active, below, replaced):
    assert place(names, active) == (CANVAS, below, replaced, None)


@pytest.mark.parametrize("active", ["photo", "ours2", "repair2"])
def test_a_repair_layer_goes_with_the_layer_under_it(active):
    names = "photo ours1 repair1 ours2 repair2"
    assert place(names, active)[1:] == ("repair1", "ours2", "repair2")
    assert place(names, active, selected=CANVAS)[1:] == ("repair2", None, None)


def test_a_small_layer_does_not_take_over_the_photos_layer():
    assert place("photo text ours", "text") == (BOUNDS["text"], "text", None, None)


def test_a_selection_adds_a_layer_unless_refining():
    assert place("photo ours", "photo", selected=CANVAS)[1:3] == ("ours", None)
    assert place("photo ours", "photo", refine=True, selected=CANVAS)[1:3] == ("photo", "ours")


def test_only_what_is_on_the_canvas_is_relit():
    assert place("overhanging", "overhanging").area == (0, 60, 40, 20)


@pytest.mark.parametrize(
    ("name", "selected", "message"),
    [("hidden", None, "hidden"), ("away", None, "off the canvas"), ("ours", None, "no photo"),
     ("text", Area(50, 50, 9, 9), "outside")],
)  # fmt: skip
def test_a_layer_that_cannot_be_relit_is_explained(name, selected, message):
    with pytest.raises(HostError, match=message):
        place(name, name, selected=selected)


@given(areas)
def test_strips_cover_the_area_once(area):
    strips = area.strips()
    assert [row for strip in strips for row in range(strip.y, strip.y + strip.height)] == list(
        range(area.y, area.y + area.height)
    )
    assert {(strip.x, strip.width) for strip in strips} == {(area.x, area.width)}


@pytest.mark.parametrize("path", sorted(Path(hosts.__file__).parent.rglob("*.py")), ids=lambda path: path.stem)
def test_shims_need_only_python_3_8_and_the_host(path):
    nodes = list(ast.walk(ast.parse(path.read_text(), feature_version=(3, 8))))
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    assert {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names | {"gi", "krita"}
