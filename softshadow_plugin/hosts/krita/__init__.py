"""The shim for Krita 5.1 to 6."""
