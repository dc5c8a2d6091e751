"""The published networks that our weights adapt. They are downloaded, not shipped."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Base:
    """One file on the Hugging Face hub, pinned by revision and content."""

    repository: str
    revision: str
    filename: str
    size: int
    sha256: str


SAM2_TINY = Base(
    repository="facebook/sam2.1-hiera-tiny",
    revision="de431c4043854a71d8101e17995dfe596bf101a5",
    filename="model.safetensors",
    size=155_908_064,
    sha256="48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
)

BASES = {base.repository: base for base in [SAM2_TINY]}
