"""Digests of files."""

import hashlib
from pathlib import Path

import xxhash

_SHA256 = "sha256:"
_CHUNK = 1 << 20


def fingerprint(path: Path) -> str:
    """The SHA-256, for files that come from elsewhere."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_digest(path: Path, like: str = "") -> str:
    """XXH3, which tells the user's own files apart many times faster; or the kind of digest that `like` is."""
    if like.startswith(_SHA256):
        return from_sha256(fingerprint(path))
    digest, chunk = xxhash.xxh3_128(), memoryview(bytearray(_CHUNK))
    with path.open("rb", buffering=0) as file:
        while size := file.readinto(chunk):
            digest.update(chunk[:size])
    return digest.hexdigest()


def from_sha256(hexadecimal: str) -> str:
    """What version 1 of the journal and the sidecar stored, in the form that `file_digest` gives."""
    return _SHA256 + hexadecimal


def text_digest(*parts: object) -> str:
    return xxhash.xxh3_128_hexdigest(ascii(parts).encode())
