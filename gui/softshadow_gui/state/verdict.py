"""How a photo stands, in words for the user."""

from enum import Enum

from softshadow_gui.state.document import Document
from softshadow_gui.state.gestures import pins
from softshadow_plugin.core.edit import Click


class Verdict(Enum):
    NONE_FOUND = "No shadow found."
    MISSED = "No shadow found there."
    ALL_KEPT = "Shadows were found, but none spoils the photo."
    NO_PAPER = "No paper or plain backdrop found."
    NO_STRENGTH = "Strength is 0, so the shadows stay."
    UNCHANGED = "Nothing is changed."
    DOUBTFUL = "This one was hard to judge. Hold O to check it against the original."
    SOME_KEPT = "Some shadows were removed, and others kept. Hold O to see the original."
    REMOVED = "Shadows removed. Hold O to see the original."
    RETOUCHED = "Hold O to see the original."


def verdict(document: Document) -> Verdict | None:
    """None until the present step has its outcome."""
    if not (final := document.final):
        return None
    edit, relight = final.edit, final.relight
    going = [shadow for shadow in edit.shadows if shadow.on]
    if going and not edit.strength:
        return Verdict.NO_STRENGTH
    if _missed(document):
        return Verdict.MISSED
    if edit.whiten and relight.whitening is None:
        return Verdict.NO_PAPER
    if relight.unchanged:
        if not edit.shadows:
            return Verdict.NONE_FOUND
        untouched = not (going or edit.guided or document.history.undo_name)
        return Verdict.ALL_KEPT if untouched else Verdict.UNCHANGED
    if relight.doubtful:
        return Verdict.DOUBTFUL
    if not going:
        return Verdict.RETOUCHED
    return Verdict.SOME_KEPT if relight.shadows_remain else Verdict.REMOVED


def _missed(document: Document) -> bool:
    """Whether the last step was a click or a box that asked for a shadow and found none."""
    edit, before = document.history.edit, document.history.previous
    new = [pin for pin in pins(edit) if before and pin not in pins(before)]
    if len(new) != 1 or (isinstance(new[0], Click) and new[0].keep):
        return False
    return not any(shadow.on and new[0] in shadow.prompts for shadow in edit.shadows)
