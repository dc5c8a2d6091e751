"""Data, synthesis, losses, trainers and metrics."""
