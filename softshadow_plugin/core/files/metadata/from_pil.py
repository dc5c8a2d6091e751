"""The metadata of a PIL image, which Pillow keeps in a different place for each format."""

from PIL import Image

from softshadow_plugin.core.files.metadata import photoshop, png_text
from softshadow_plugin.core.files.metadata.exif import JPEG_PREFIX, LAYOUT_TAGS, UNDEFINED, Tag
from softshadow_plugin.core.photo import Metadata


def metadata_of(image: Image.Image) -> Metadata:
    """`image` must be loaded, since a PNG's text can follow its pixels."""
    info = image.info
    # A converted image has lost its format, but keeps the text in `info`.
    text = [pair for pair in info.items() if isinstance(pair[0], str) and isinstance(pair[1], str) and pair[0] != "xmp"]
    if isinstance(comment := info.get("comment"), bytes):
        text.append(("Comment", comment.decode(errors="surrogateescape")))
    from_text = png_text.metadata_of([(str(keyword), str(value)) for keyword, value in text])
    # Pillow parses one resource, the resolution, which `dpi` has too.
    resources = b"".join(
        photoshop.resource(number, data)
        for number, data in info.get("photoshop", {}).items()
        if isinstance(data, bytes)
    )
    exif = (info.get("exif") or b"").removeprefix(JPEG_PREFIX) or from_text.exif
    tagged_resources, tagged_iptc, exif = _from_tags(image, exif)
    iptc, others = photoshop.unpack(resources or tagged_resources)
    packet = info.get("xmp")
    return Metadata(
        exif=exif,
        xmp=(packet.encode() if isinstance(packet, str) else packet) or from_text.xmp,
        iptc=tagged_iptc or iptc or from_text.iptc,
        photoshop=others or from_text.photoshop,
        # A TIFF's `info` names its compression.
        text=tuple(pair for pair in from_text.text if pair[0] != "compression"),
        dpi=(float(info["dpi"][0]), float(info["dpi"][1])) if min(info.get("dpi", [0])) > 1 else None,
    )


def _from_tags(image: Image.Image, exif: bytes | None) -> tuple[bytes, bytes, bytes | None]:
    """Photoshop's resources, IPTC and EXIF. Pillow reads a TIFF's from its file, which the caller may have closed."""

    def read(opened: Image.Image) -> tuple[bytes, bytes, bytes | None]:
        return _tiff_tag(opened, Tag.PHOTOSHOP), _tiff_tag(opened, Tag.IPTC), exif or _exif_of_tags(opened)

    try:
        return read(image)
    except ValueError:
        if image.format != "TIFF" or not (name := getattr(image, "filename", "")):
            raise
    with Image.open(name) as again:
        again.seek(image.tell())
        again.getexif().pop(Tag.ORIENTATION, None)  # loading has turned the pixels
        return read(again)


def _tiff_tag(image: Image.Image, tag: int) -> bytes:
    """As the file has it: Pillow's parsed value keeps only the first word of IPTC that is typed as numbers."""
    if not hasattr(image, "tag_v2"):
        return b""
    from PIL.TiffImagePlugin import ImageFileDirectory_v1

    # This copy has parsed nothing yet, and has types of its own.
    tags = ImageFileDirectory_v1.from_v2(image.tag_v2).to_v2()
    tags.tagtype[tag] = UNDEFINED
    return bytes(tags.get(tag, b""))


def _exif_of_tags(image: Image.Image) -> bytes | None:
    """A TIFF's own tags, or those that the caller has set."""
    tags, exif = image.getexif(), Image.Exif()
    for tag in tags.keys() - LAYOUT_TAGS - {Tag.IPTC}:
        exif[tag] = tags.get_ifd(tag) if tag in (Tag.EXIF, Tag.GPS) else tags[tag]
    if Tag.INTEROP in exif.get(Tag.EXIF, {}):
        exif[Tag.EXIF] = exif[Tag.EXIF] | {Tag.INTEROP: tags.get_ifd(Tag.INTEROP)}
    return exif.tobytes().removeprefix(JPEG_PREFIX) if exif else None
