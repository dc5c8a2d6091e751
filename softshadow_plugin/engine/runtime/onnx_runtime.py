"""The one place that imports ONNX Runtime, whose official builds report to Microsoft unless told not to first."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from softshadow_plugin.core import reuse
from softshadow_plugin.core.arrays import Floats

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()
VERSION: str = onnxruntime.__version__


@contextmanager
def plain_errors() -> Iterator[None]:
    """ONNX Runtime's errors share no base but Exception."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise RuntimeError(error) from error


@plain_errors()
def load(graph: Path, options: Any = None, *, one_core: bool = False) -> Any:
    options = options or onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1 if one_core else 0
    options.log_severity_level = 4
    # Idle threads that spin would take the cores from the pixel work that follows each call.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Within a call they spin only briefly, since in an album another photo is waiting for the core.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "50")
    # Each graph's arena would take new memory, and a memory pattern would take it once more at the second call.
    options.enable_cpu_mem_arena, options.enable_mem_pattern = not reuse.heap_is_kept, False
    # Repacking the weights takes longer than it saves in a dozen photos.
    options.add_session_config_entry("session.disable_prepacking", "1")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], enable_fallback=False)


@plain_errors()
def fold(graph: Path, weights: Mapping[str, Floats], target: Path) -> None:
    """Save the graph with its weights, its constants folded, and the fusions that suit any processor made."""
    options = onnxruntime.SessionOptions()
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(weight) for weight in weights.values()]
    options.add_external_initializers(list(weights), values)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", f"{target.stem}.data")
    load(graph, options)
