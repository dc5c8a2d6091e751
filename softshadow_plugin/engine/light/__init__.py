"""The light that is put back, and its fit to the photo's own edges."""
