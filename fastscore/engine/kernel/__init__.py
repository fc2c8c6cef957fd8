"""plan -> machine code, for work that is large enough to repay compiling it.

Polars passes over a whole batch for each comparison, and plans each expression anew for each query. A kernel is a list
of small vector loops, which it runs over one block of rows at a time, so that the block stays in the processor's cache.
It computes on numbers and Booleans, looks text up, and gives the same bits as Polars.
"""
