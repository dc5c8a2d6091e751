"""Puts SoftShadow into GIMP, Krita and the desktop's menu, in the user's own folders."""

from importlib import import_module

from softshadow_plugin.core.errors import SoftShadowError
from softshadow_plugin.hosts.exchange import HostError

TARGETS = ("gimp", "krita", "desktop")


class InstallError(SoftShadowError):
    """Something cannot be installed or removed."""


def install(target: str) -> list[str]:
    """Install for every profile found, replacing an earlier copy. Returns lines to show."""
    from softshadow_installer.confinement import check_python

    check_python()
    return _run("install", target)


def uninstall(target: str) -> list[str]:
    """Remove what `install` added. Returns lines to show."""
    return _run("uninstall", target) or [f"Nothing was installed for {target}."]


def _run(verb: str, target: str) -> list[str]:
    if target not in TARGETS:
        raise InstallError(f"cannot {verb} {target!r}; choose one of: {', '.join(TARGETS)}")
    try:
        return getattr(import_module(f"{__name__}.{target}"), verb)()
    except (OSError, HostError) as error:
        raise InstallError(f"cannot {verb} for {target}: {error}") from error
