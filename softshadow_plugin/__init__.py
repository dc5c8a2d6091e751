"""Remove shadows from photos."""
