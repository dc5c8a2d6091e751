"""Where model files come from and where they are kept."""

import errno
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from softshadow_models.bases import BASES, Base
from softshadow_models.checkpoint import SHIPPED, CheckpointError, ModelInfo
from softshadow_plugin.core.errors import ModelError
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.runtime.runner import ModelFile

CACHE_VARIABLE = "SOFTSHADOW_CACHE"
BASE_VARIABLE = "SOFTSHADOW_BASE_DIR"
HUB = "https://huggingface.co"
STALL_SECONDS = 30


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_path("softshadow", appauthor=False))


def find_checkpoint(model: str | Path) -> Path:
    """The file that a shipped model's name, or a path, stands for."""
    path = SHIPPED.get(str(model), Path(model))
    if not path.is_file():
        raise ModelError(f"{model}: no such model; give a checkpoint file or one of: {', '.join(SHIPPED)}")
    return path


def model_file(model: str | Path) -> ModelFile:
    path = find_checkpoint(model)
    return ModelFile(path, describe(path), identity(path))


def identity(checkpoint: Path) -> str:
    """Names a model in stored edits, so it must never be worked out differently."""
    return sha256(checkpoint)[:16]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def describe(checkpoint: Path) -> ModelInfo:
    try:
        info = ModelInfo.read(checkpoint)
    except CheckpointError as error:
        raise ModelError(f"{checkpoint}: {error}") from error
    if unknown := [name for name in info.bases if name not in BASES]:
        raise ModelError(f"{checkpoint}: its base model, {unknown[0]}, is unknown to this release")
    return info


def bases_of(info: ModelInfo, job: Job | None = None) -> list[Path]:
    """The weights files that a model is built on. Their downloads are reported as one."""
    outer, paths = job or Job(), list[Path]()
    bases = [BASES[name] for name in info.bases]

    def report(step: str, done: int, total: int) -> None:
        earlier, whole = (sum(base.size for base in part) for part in (bases[: len(paths)], bases))
        outer.report(step, *((earlier + done, whole) if total else (0, 0)))

    for base in bases:
        paths.append(base_weights(base, Job(report)))
    return paths


@contextmanager
def writing_cache(name: str, job: Job) -> Iterator[Path]:
    """Yield the cache's path for `name`, which no other process touches meanwhile."""
    from filelock import FileLock, Timeout

    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / f"{name}.lock", timeout=0.1)
        while not lock.is_locked:
            with suppress(Timeout):
                lock.acquire()
            if not lock.is_locked:
                job.report("Waiting for another SoftShadow that is preparing the model")
        try:
            yield folder / name
        finally:
            lock.release()
    except OSError as error:
        if error.errno == errno.ENOMEM:
            raise
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cause = "the disk is full; free 500 MB" if full else f"{error.strerror}; mend that"
        raise ModelError(
            f"cannot store the model in {folder}: {cause}, or set {CACHE_VARIABLE} to another folder"
        ) from error


def base_weights(base: Base, job: Job | None = None) -> Path:
    """The verified weights file of a base model: from the folder that the user named, else downloaded once."""
    if folder := os.environ.get(BASE_VARIABLE):
        paths = [Path(folder, name) for name in base.own_names]
        path = next(filter(Path.is_file, paths), paths[0])
        if not path.is_file():
            raise ModelError(f"{path} is missing; save {page(base)} there, or unset {BASE_VARIABLE}")
        if path == paths[0] and sha256(path) != base.sha256:  # Meta's own file is checked as it is loaded
            raise ModelError(f"{path} is corrupt or is another model (wrong checksum); replace it with {page(base)}")
        return path
    job = job or Job()
    with writing_cache(cached_name(base), job) as path:
        if not (path.is_file() and sha256(path) == base.sha256):
            _download(base, path, job)
        return path


def cached_name(base: Base) -> str:
    return f"{base.repository.replace('/', '--')}--{base.filename}"


def page(base: Base, hub: str = HUB) -> str:
    return f"{hub.rstrip('/')}/{base.repository}/resolve/{base.revision}/{base.filename}"


def _download(base: Base, path: Path, job: Job) -> None:
    """The hub's own library would start again from nothing in each process. Its variables are honoured."""
    import httpx2
    from socksio import SOCKSError

    partial = path.with_name(path.name + ".partial")
    url = page(base, os.environ.get("HF_ENDPOINT") or HUB)
    try:
        with partial.open("ab") as file:
            if file.tell() < base.size:
                if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "yes", "true"):
                    raise httpx2.ConnectError("HF_HUB_OFFLINE is set")
                headers = {"Range": f"bytes={file.tell()}-"} if file.tell() else {}
                timeout = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or STALL_SECONDS)
                with httpx2.stream("GET", url, headers=headers, timeout=timeout, follow_redirects=True) as reply:
                    if reply.raise_for_status().status_code != httpx2.codes.PARTIAL_CONTENT and headers:
                        file.seek(file.truncate(0))
                    for chunk in reply.iter_bytes():
                        file.write(chunk)
                        job.report("Downloading the model", file.tell(), base.size)
    # The last three come of a proxy: one whose address cannot be used, or that does not speak SOCKS.
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, SOCKSError) as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"cannot download the model ({cause}). Connect to the internet, check any proxy, and run again to resume; "
            f"or save {page(base)} in a folder, as {base.own_names[0]}, and set {BASE_VARIABLE} to that folder"
        ) from error
    if sha256(partial) != base.sha256:
        partial.unlink()
        raise ModelError("the downloaded model was corrupt (wrong checksum) and has been deleted; run again to retry")
    partial.replace(path)
