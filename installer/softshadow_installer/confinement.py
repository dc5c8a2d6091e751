"""Sandboxes in which an installation would seem to succeed and do nothing."""

from softshadow_installer import InstallError, places

SNAP = "the Snap cannot use the plug-in, since it may not start SoftShadow; use the Flatpak, AppImage or system package"
STORE_PYTHON = (
    "the Microsoft Store's Python hides what it writes in AppData from other programs; "
    "install SoftShadow with a Python from python.org"
)


def check_python() -> None:
    if places.is_store_python():
        raise InstallError(STORE_PYTHON)


def snap_notes(host: str, has_other: bool) -> list[str]:
    """Refuses if a Snap is the only sign of the host."""
    if not places.has_snap(host):
        return []
    if not has_other:
        raise InstallError(f"{SNAP}. Start that once, then install again")
    return [f"Note: {SNAP}."]
