"""Photo files, colour, edits and layers. Nothing here imports torch or Qt."""
