"""Strokes, laid in order on the relit picture, each at the resolution at which it was painted."""
