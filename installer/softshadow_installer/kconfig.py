"""One key of a KDE settings file. `configparser` would refuse some of these files and rewrite the others."""

import os


def value(text: str, section: str, key: str) -> str | None:
    """The section "" is what comes before the first heading."""
    lines = _lines(text)
    found = _entries(lines, section, key)
    if not found:
        return None
    name, _, written = lines[found[-1]].partition("=")
    written = written.strip().replace("\\\\", "\\")
    return os.path.expandvars(written) if "[$e]" in name else written


def with_value(text: str, section: str, key: str, new: str | None) -> str:
    """The text with the key set, or with None removed, and every other line as it was."""
    if value(text, section, key) == new:
        return text
    lines, heading = _lines(text), f"[{section}]"
    end = "\r\n" if "\r\n" in text else "\n"
    for index in reversed(_entries(lines, section, key)):
        del lines[index]
    at = next((index for index, line in enumerate(lines) if line.strip() == heading), None)
    if new is None:
        if at is not None and at == len(lines) - 1:
            del lines[at:]
        return "".join(lines)
    if lines and not lines[-1].endswith("\n"):
        lines[-1] += end
    if at is None:
        at = len(lines)
        lines.append(heading + end)
    lines.insert(at + 1, f"{key}={new}{end}")
    return "".join(lines)


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + [last] * bool(last)


def _entries(lines: list[str], section: str, key: str) -> list[int]:
    found, inside = [], section == ""
    for index, line in enumerate(lines):
        if line.startswith("["):
            inside = line.strip() == f"[{section}]"
        elif inside and line.partition("=")[0].partition("[")[0].strip() == key:
            found.append(index)
    return found
