"""Whether a job is worth a kernel. Work is counted in nodes times rows per thread; no figure here needs to be exact."""

from dataclasses import dataclass

import polars as pl

WARM_UP = 8e8  # the work on which kernels save the tenth of a second that loading LLVM and compiling the loops takes
FEWEST_NODES = 24  # with fewer, handing each batch over costs more than a kernel saves
_PLANNING_ROWS = 200_000  # a kernel saves as much on the planning of a query as on so many of its rows

_work_done = 0.0  # in this process, so that many small calls come to use kernels as one large call does


@dataclass
class Workload:
    """A job of roughly so many rows, or 0 if none can tell. The first of its queries counts them all."""

    rows: int = 0

    def repays_kernel(self, nodes: int) -> bool:
        global _work_done
        if nodes < FEWEST_NODES:
            return False
        _work_done += nodes * (_PLANNING_ROWS + self.rows / pl.thread_pool_size())
        self.rows = 0
        return _work_done >= WARM_UP
