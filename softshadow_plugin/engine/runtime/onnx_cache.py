"""Each checkpoint's ONNX graphs, made on first use and kept."""

import errno
import hashlib
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import softshadow_models
from softshadow_plugin.core.errors import ModelError
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.runtime import store

KEPT_EXPORTS = 4
EXPORTER = Path(__file__).with_name("onnx_export.py")


def export_folder(checkpoint: Path) -> Path:
    """Named after the weights and the code that defines the networks, so that a stale export is never found."""
    digest = hashlib.sha256()
    for path in (checkpoint, EXPORTER, *sorted(Path(softshadow_models.__file__).parent.rglob("*.py"))):
        digest.update(path.read_bytes())
    return store.cache_folder() / "onnx" / digest.hexdigest()[:20]


def exported(checkpoint: Path, job: Job) -> Path:
    """The folder of the checkpoint's graphs, after making it if need be."""
    folder = export_folder(checkpoint)
    if folder.is_dir():
        return folder
    sources = [checkpoint, *store.bases_of(store.describe(checkpoint), job)]
    with store.writing_cache("onnx", job) as root:
        if not folder.is_dir():
            partial = root / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            needed = 2 * sum(path.stat().st_size for path in sources)
            if shutil.disk_usage(partial).free < needed:  # the exporter's own error would be obscure
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            try:
                _run_exporter(sources, partial, job)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
            for old in sorted(root.iterdir(), key=os.path.getmtime)[:-KEPT_EXPORTS]:
                shutil.rmtree(old, ignore_errors=True)
    return folder


def _run_exporter(sources: list[Path], folder: Path, job: Job) -> None:
    # -P: a photo folder that happens to hold a `torch.py` must not be imported from.
    command: list[str | Path] = [sys.executable, "-P", "-m", f"{__package__}.{EXPORTER.stem}", folder, *sources]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    ) as exporter:
        output = ""
        try:
            while exporter.returncode is None:
                job.report("Preparing the model for this computer (once, under a minute)")
                with suppress(subprocess.TimeoutExpired):
                    output = exporter.communicate(timeout=0.1)[0]
        finally:
            exporter.kill()
    if exporter.returncode:
        cause = output.strip().rpartition("\n")[2] if exporter.returncode > 0 else "the exporter was killed"
        raise ModelError(f"{sources[0]}: cannot prepare the model: {cause}")
