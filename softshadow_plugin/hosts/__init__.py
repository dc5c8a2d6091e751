"""The shims that the installer copies into GIMP and Krita.

They run in the host's interpreter, which may be Python 3.8, so they use only the standard library, the host's API and
relative imports.
"""
