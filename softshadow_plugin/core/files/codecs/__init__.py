"""One module a format: `decode` gives a `Stored`, and `encode` writes a photo that already fits the format."""
