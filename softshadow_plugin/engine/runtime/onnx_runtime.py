"""The one place that imports ONNX Runtime, whose official builds report to Microsoft unless told not to first."""

import os
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()


def load(graph: Path, options: Any = None) -> Any:
    options = options or onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # Idle threads that spin would take the cores from the pixel work that follows each call.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Repacking the weights takes longer than it saves in a dozen photos.
    options.add_session_config_entry("session.disable_prepacking", "1")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def optimise(graph: Path, target: Path) -> None:
    """Save the graph with the fusions that suit any processor already made, which halves the time to load it."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", f"{target.stem}.data")
    load(graph, options)
