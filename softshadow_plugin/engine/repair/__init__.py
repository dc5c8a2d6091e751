"""Blend, Heal and Whiten: functions from pixels to pixels, which know nothing of edits or of the other stages."""
