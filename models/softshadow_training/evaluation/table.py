"""An evaluation's means, as text."""

from softshadow_training.evaluation.metrics import REGIONS
from softshadow_training.evaluation.outcome import Outcome

MEASURES = {"psnr": ("PSNR, dB", ".2f"), "ssim": ("SSIM", ".4f"), "lab": ("Lab error", ".2f")}

LABELLED = {
    "found": "Found",
    "gone": "Gone",
    "texture": "Texture kept, where gone",
    "smeared": "Smeared, where gone",
    "box/found": "Found with a loose box",
    "click/found": "Found with one click",
    "album/listed/not_gone": "Album lists, of not gone",
    "album/listed/gone": "Album lists, of gone",
    "none/album/left_alone": "Album leaves alone: none",
    "minor/album/left_alone": "Album leaves alone: minor",
    "none/left_alone": "Left alone by itself: none",
}


def _by_group(outcome: Outcome) -> list[str]:
    """A column for each group. A cell has the mean, and the number of pictures that it is over."""
    columns = [*outcome.groups.items(), ("all", outcome)]
    lines = ["", " " * 26 + "".join(f" {name:>13}" for name, _ in columns)]
    figures = [(group.means, group.counts) for _, group in columns]
    for key, title in LABELLED.items():
        cells = (f"{means[key]:.1%} ({counts[key]})" if key in means else "-" for means, counts in figures)
        lines.append(f"{title:26}" + "".join(f" {cell:>13}" for cell in cells))
    return lines


def table(outcome: Outcome) -> str:
    means = outcome.means
    lines = [f"{len(outcome.pictures)} pictures"]
    for size, title in (("256", "256 x 256"), ("full", "Full size")):
        if f"{size}/worse" not in means:
            continue
        lines += ["", f"{title:12}" + "".join(f"{region:>10}" for region in REGIONS)]
        for measure, (name, form) in MEASURES.items():
            values = (means.get(f"{size}/{measure}/{region}") for region in REGIONS)
            lines.append(f"{name:12}" + "".join(f"{'-' if v is None else format(v, form):>10}" for v in values))
        lines.append(f"Untouched: {means[f'{size}/psnr/untouched']:.2f} dB. Made worse: {means[f'{size}/worse']:.1%}")
    for key, value in means.items():
        if key.startswith("ber/"):
            lines.append(f"Balanced error rate after {key.removeprefix('ber/')} clicks: {value:.2%}")
    if "left_alone" in means:
        lines.append(f"Left alone (under 1% of pixels move by more than 8 levels): {means['left_alone']:.1%}")
        lines.append(f"Left alone in an album: {means['album/left_alone']:.1%}")
    if means.keys() & LABELLED.keys():
        lines += _by_group(outcome)
    return "\n".join(lines)
