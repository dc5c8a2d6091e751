"""Telling a lack of memory from a damaged file, which coding libraries report alike."""

import re

import numpy as np

_SIGNS = re.compile(r"memory|allocat|bad_alloc|start new thread|failed to map segment", re.IGNORECASE)
# A decoder's working memory for a picture of about 100 megapixels.
_PROBE_BYTES = 1 << 30


def is_out_of_memory(error: BaseException | None) -> bool:
    """Whether a library's failure may be for want of memory. Some say only that they failed, so memory is tried."""
    if error is None:
        return False
    if isinstance(error, MemoryError) or _SIGNS.search(getattr(error, "strerror", None) or str(error)):
        return True
    try:
        np.empty(_PROBE_BYTES, np.uint8)
    except MemoryError:
        return True
    return False
