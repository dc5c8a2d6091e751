"""The copy of `softshadow_plugin.hosts` that a host loads."""

import json
import shutil
from pathlib import Path

from softshadow_installer.launching import engine_command, engine_environment
from softshadow_plugin import hosts
from softshadow_plugin.core.atomic import atomic_write
from softshadow_plugin.engine.service import default_folder
from softshadow_plugin.hosts.exchange import SETTINGS_NAME, VERSION

PACKAGE = "softshadow_shim"


def contents(host: str, entry: str, entry_text: str) -> dict[str, bytes]:
    """By relative path, the files of a plug-in folder whose file `entry` starts the host's shim."""
    source = Path(hosts.__file__).parent
    files = {
        f"{PACKAGE}/{path.relative_to(source).as_posix()}": path.read_bytes()
        for path in (*source.glob("*.py"), *source.glob(f"{host}/*.py"))
    }
    settings = {
        "version": VERSION,
        "command": engine_command(),
        "environment": engine_environment(),
        "folder": str(default_folder()),
    }
    return files | {f"{PACKAGE}/{SETTINGS_NAME}": json.dumps(settings, indent=1).encode(), entry: entry_text.encode()}


def write(folder: Path, files: dict[str, bytes]) -> None:
    """Replace the folder's files, leaving none of an earlier version's."""
    for name, data in files.items():
        put(folder / name, data)
    for path in list((folder / PACKAGE).rglob("*")):
        if path.is_file() and path.relative_to(folder).as_posix() not in files:
            path.unlink()


def put(path: Path, data: bytes) -> None:
    """Write atomically, through a link and with the permissions that the file had."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as partial:
        partial.touch(0o600 if path.exists() else 0o666)
        partial.write_bytes(data)
        if path.exists():
            shutil.copymode(path, partial)


def matches(folder: Path, files: dict[str, bytes]) -> bool:
    return all((folder / name).is_file() and (folder / name).read_bytes() == data for name, data in files.items())


def remove(*paths: Path) -> list[str]:
    present = [path for path in paths if path.exists() or path.is_symlink()]
    for path in present:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    return [f"Removed {path}" for path in present]
