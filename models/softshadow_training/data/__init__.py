"""Training samples: real pairs, synthetic shadows and path-traced scenes. No module here needs torch."""
