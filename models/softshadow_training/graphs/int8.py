"""Dynamic 8-bit quantisation of a graph's linear layers.

ONNX Runtime's own quantiser needs the weights, which a shipped graph lacks. So the rounding is written into the graph,
where it is folded with LoRA.
"""

import re

import onnx
from onnx import helper, parser

KEPT_IN_FLOAT = re.compile(r"encoder\.layer\.4\.mlp\.fc2|backbone\.blocks\.[01]\.")
"""Where rounding does most harm: the layer that gives DINOv2's registers their huge values, and SAM's first blocks."""
# One scale for each column. The levels stop at 63, since processors without VNNI add pairs of products in 16 bits.
_PRODUCT = """<ir_version: 10, opset_import: ["": 20, "com.microsoft": 1]>
product (float[] x, float[] weight) => (float[] y) {
    rows = Constant <value_ints = [0]> ()
    levels = Constant <value_float = 63.0> ()
    tiny = Constant <value_float = 1e-12> ()
    highest = ReduceMax <keepdims = 0> (weight, rows)
    lowest = ReduceMin <keepdims = 0> (weight, rows)
    deepest = Neg (lowest)
    largest = Max (highest, deepest, tiny)
    scale = Div (largest, levels)
    none = Sub (scale, scale)
    zero = Cast <to = 3> (none)
    whole = QuantizeLinear <axis = 1> (weight, scale, zero)
    y = com.microsoft.DynamicQuantizeMatMul (x, whole, scale)
}"""


def with_int8_products(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy in which each product of a photo's values and a weight matrix is worked in 8 bits."""
    template = parser.parse_model(_PRODUCT).graph.node
    varying = {value.name for value in model.graph.input}
    spared = {weight.name for weight in model.graph.initializer if KEPT_IN_FLOAT.search(weight.name)}
    nodes = []
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[0] in varying and node.input[1] not in varying | spared:
            ends = {"x": node.input[0], "weight": node.input[1], "y": node.output[0]}
            nodes += [_renamed(step, ends, prefix=node.output[0]) for step in template]
        else:
            nodes.append(node)
        if node.op_type != "Shape" and varying.intersection(node.input):
            varying.update(node.output)
        elif spared.intersection(node.input):
            spared.update(node.output)
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    del copy.graph.node[:]
    copy.graph.node.extend(nodes)
    copy.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return copy


def _renamed(step: onnx.NodeProto, ends: dict[str, str], prefix: str) -> onnx.NodeProto:
    inputs, outputs = ([ends.get(name, f"{prefix}.{name}") for name in names] for names in (step.input, step.output))
    node = helper.make_node(step.op_type, inputs, outputs, domain=step.domain)
    node.attribute.extend(step.attribute)
    return node
