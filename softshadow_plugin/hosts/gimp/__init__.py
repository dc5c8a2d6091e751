"""The shim for GIMP 3."""
