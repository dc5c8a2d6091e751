"""Gathers the pictures that lists name: `python -m softshadow_training.data.collect CLONES OUT LIST...`.

A list's row is a path, a GitHub repository and a git blob id, so a picture is known by its content.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


def collect(listing: Path, clones: Path, out: Path) -> Iterator[str]:
    """Copy what is not yet in `out`, and yield the repository of each picture that could not be had."""
    for row in listing.read_text(encoding="utf-8").splitlines():
        name, repository, blob = row.split("\t")
        if (target := out / name).exists():
            continue
        command: list[str | Path] = ["git", "-C", clones / repository.replace("/", "+"), "cat-file", "blob", blob]
        found = subprocess.run(command, capture_output=True, check=False)
        if found.returncode:
            yield repository
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(found.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description="Copy listed pictures out of git clones.")
    parser.add_argument("clones", type=Path, help="holds a clone of each repository, named OWNER+NAME")
    parser.add_argument("out", type=Path)
    parser.add_argument("lists", type=Path, nargs="+")
    args = parser.parse_args()
    if lacking := {repository for listing in args.lists for repository in collect(listing, args.clones, args.out)}:
        sys.exit(f"pictures are missing; clone these into {args.clones} as OWNER+NAME: {' '.join(sorted(lacking))}")


if __name__ == "__main__":
    main()
