"""A sandboxed host cannot start the engine, so the user's systemd starts it when a call appears in the folder."""

import subprocess
from pathlib import Path

from softshadow_installer import places, shims
from softshadow_installer.launching import engine_command, engine_environment
from softshadow_plugin.engine.service import default_folder
from softshadow_plugin.hosts.exchange import Spool

BY_HAND = "keep 'softshadow host --stay' running while you use the Flatpak"


def install(host: str) -> list[str]:
    spool, (watcher, service) = Spool(default_folder()), _units(host)
    spool.prepare()
    environment = " ".join(_quoted(f"{name}={value}") for name, value in engine_environment().items())
    command = " ".join(_quoted(part).replace("$", "$$") for part in engine_command())
    title = "[Unit]\nDescription=SoftShadow for a Flatpak host\n"
    shims.put(service, f"{title}\n[Service]\nEnvironment={environment}\nExecStart={command}\n".encode())
    calls = str(spool.calls).replace("%", "%%")
    shims.put(watcher, f"{title}\n[Path]\nDirectoryNotEmpty={calls}\n\n[Install]\nWantedBy=default.target\n".encode())
    if _systemctl("daemon-reload") and _systemctl("enable", watcher.name) and _systemctl("restart", watcher.name):
        return [f"For the Flatpak, systemd starts SoftShadow when it is needed ({watcher.name})."]
    shims.remove(watcher, service)
    return [f"There is no systemd user session to start SoftShadow, so {BY_HAND}."]


def uninstall(host: str) -> list[str]:
    watcher, service = _units(host)
    if watcher.exists():
        _systemctl("disable", "--now", watcher.name)
    return shims.remove(watcher, service)


def is_watching(host: str) -> bool:
    watcher, _ = _units(host)
    return watcher.exists() and _systemctl("is-active", watcher.name)


def _units(host: str) -> tuple[Path, Path]:
    folder = places.config_home() / "systemd/user"
    return folder / f"softshadow-{host}.path", folder / f"softshadow-{host}.service"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("\n", "\\n") + '"'


def _systemctl(*arguments: str) -> bool:
    try:
        return subprocess.run(["systemctl", "--user", *arguments], capture_output=True, timeout=20).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False
