"""Lines of CSV that can be written back as they are."""

import numpy as np
import polars as pl
import pyarrow as pa

# A cell that may be a formula. Only a plain negative number is surely none.
_NO_PLAIN_NUMBER = r"[^0-9.]|[0-9.]*\.[0-9]*\."
_MAYBE_FORMULA = (
    rf'(?:^|,)(?:"*[\t\r]|[\s"]*[=@+]|\s*-(?:{_NO_PLAIN_NUMBER}|[0-9.]+[^0-9.,])'
    rf'|"[\s"]*-(?:{_NO_PLAIN_NUMBER}|[0-9.]+(?:[^0-9."]|"[^,])))'
)


def safe_lines(block: bytes) -> pl.Series | None:
    """The lines of a block of CSV. None if a cell may be a formula, or a line ends in a bare CR."""
    codes = np.frombuffer(block if block.endswith(b"\n") else block + b"\n", np.uint8)
    feeds = np.flatnonzero(codes == ord("\n"))
    has_return = codes[feeds - 1] == ord("\r")
    if b"\r" in block and np.count_nonzero(codes == ord("\r")) > has_return.sum():
        return None
    # Lines and line ends take turns in one array over the block's own bytes, so that nothing is copied.
    offsets = np.append(0, np.column_stack([feeds - has_return, feeds + 1]))
    both = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, [None, *map(pa.py_buffer, (offsets, codes))])
    lines = pl.Series(both).gather_every(2).cast(pl.String)
    has_signs = any(sign in block for sign in b"=@+-\t")
    return None if has_signs and lines.str.contains(_MAYBE_FORMULA).any() else lines
