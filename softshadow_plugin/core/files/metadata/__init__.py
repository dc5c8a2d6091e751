"""EXIF, XMP and IPTC, apart from the formats that carry them."""
