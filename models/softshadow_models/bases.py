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
    own_names: tuple[str, ...] = ("model.safetensors",)
    """What it may be called in a folder of the user's: first the hub's file, then Meta's original."""


SAM2_TINY = Base(
    repository="facebook/sam2.1-hiera-tiny",
    revision="de431c4043854a71d8101e17995dfe596bf101a5",
    filename="model.safetensors",
    size=155_908_064,
    sha256="48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
)

DINOV2_SMALL = Base(
    repository="facebook/dinov2-with-registers-small",
    revision="0d9846e56b43a21fa46d7f3f5070f0506a5795a9",
    filename="model.safetensors",
    size=88_256_200,
    sha256="78e7f952c5af83cf6da38f08ff52b062bbe00c1adf39c4c7e0361969f27abae7",
    own_names=("dinov2-with-registers-small.safetensors",),
)

SAM_B = Base(
    repository="facebook/sam-vit-base",
    revision="70c1a07f894ebb5b307fd9eaaee97b9dfc16068f",
    filename="model.safetensors",
    size=374_979_480,
    sha256="892c410e496344e527255ccdcb2cb7244a609acb5389c7c4fdba1288f861c579",
    own_names=("sam-vit-base.safetensors", "sam_vit_b_01ec64.pth"),
)
SAM_L = Base(
    repository="facebook/sam-vit-large",
    revision="6851e0441005b0fb96f2cc4dfac472f3d1b14af1",
    filename="model.safetensors",
    size=1_249_428_136,
    sha256="a57e1b13cd1545938dfcbc9fb26df7f60de6650237a9383382a874a623564b81",
    own_names=("sam-vit-large.safetensors", "sam_vit_l_0b3195.pth"),
)
SAM_H = Base(
    repository="facebook/sam-vit-huge",
    revision="87aecf0df4ce6b30cd7de76e87673c49644bdf67",
    filename="model.safetensors",
    size=2_564_432_288,
    sha256="edfb0462392541fca9af44ff039bfb32dbd0c939997f3abb77a26e23af7afd7c",
    own_names=("sam-vit-huge.safetensors", "sam_vit_h_4b8939.pth"),
)

BASES = {base.repository: base for base in [SAM2_TINY, DINOV2_SMALL, SAM_B, SAM_L, SAM_H]}
