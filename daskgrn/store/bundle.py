"""Named arrays of any shape, and JSON, as one object: an Arrow IPC stream of one row of lists."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa


def encode(content: Mapping[str, Any]) -> pa.Buffer:
    """Values are NumPy arrays of numbers or text, or anything that JSON holds."""
    arrays = {name: value for name, value in content.items() if isinstance(value, np.ndarray)}
    described = {
        "shapes": {name: array.shape for name, array in arrays.items()},
        "values": {name: value for name, value in content.items() if name not in arrays},
    }
    lists = [
        pa.LargeListArray.from_arrays(np.array([0, array.size]), pa.array(array.ravel()))
        for array in arrays.values()
    ]
    batch = pa.record_batch(lists, list(arrays), metadata={"daskgrn": json.dumps(described)})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


def decode(stored: np.ndarray) -> dict[str, Any]:
    batch = pa.ipc.open_stream(pa.py_buffer(stored)).read_next_batch()
    described = json.loads(batch.schema.metadata[b"daskgrn"])
    content: dict[str, Any] = described["values"]
    for name, shape in described["shapes"].items():
        # Read-only arrays would make numba compile each kernel twice.
        flat = batch[name].values.to_numpy(zero_copy_only=False, writable=True)
        content[name] = flat.reshape(shape)
    return content
