"""Ray-traced pairs, with and without cast shadows: `python -m softshadow_training.rendering`.

`scenes` arranges meshes, `tracing` records the surface and the light at each pixel, and `looks` multiplies materials
and light colours in afterwards, so that one trace gives several pairs.
"""
