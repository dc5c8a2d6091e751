"""Reduced copies of a photo, and results and layers at full size."""
