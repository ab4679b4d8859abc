"""The tables that hold functions, one row each."""

import pyarrow as pa

LABELS = ("FP", "Call1", "Call2+", "Set1", "Set2", "Set3-5", "Set6+", "Int")

# Node i has labels[i]; edge j runs from sources[j] to targets[j] and has edge_labels[j].
GRAPH_SCHEMA = pa.schema(
    [
        ("program", pa.string()),
        ("function", pa.string()),
        ("labels", pa.list_(pa.int32())),
        ("sources", pa.list_(pa.int32())),
        ("targets", pa.list_(pa.int32())),
        ("edge_labels", pa.list_(pa.int32())),
    ]
)
