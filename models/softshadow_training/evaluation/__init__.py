"""Scores the engine that users run, on sets of pictures. Nothing here imports torch."""
