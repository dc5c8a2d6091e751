"""An evaluation's means, as text."""

from softshadow_training.evaluation.evaluate import Outcome
from softshadow_training.evaluation.metrics import REGIONS

MEASURES = {"psnr": ("PSNR, dB", ".2f"), "ssim": ("SSIM", ".4f"), "lab": ("Lab error", ".2f")}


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
    return "\n".join(lines)
