"""The order of a kernel's steps, and where in memory each operand lies."""

from array import array
from collections.abc import Sequence
from itertools import accumulate

from fastscore.engine.kernel.code import Code, Operand, Register
from fastscore.engine.kernel.driver import COUNTER, DRIVER, block_bytes
from fastscore.engine.kernel.machine import compiled


class Schedule:
    """`words` are the steps that the outputs need, as the function at `driver` reads them.

    Places are numbered: first the inputs and `outputs`, then `constants`, then the blocks of scratch memory that
    start at the offsets in `scratch`, whose last entry is their whole size.
    """

    def __init__(self, code: Code, outputs: Sequence[Register]) -> None:
        needed: set[Operand] = set(outputs)
        steps = []
        for (loop, operands), result in reversed(code.steps.items()):
            if result in needed:
                steps.append((loop, operands, result, [each for each in dict.fromkeys(operands) if each not in needed]))
                needed.update(operands)
        self.constants = [operand for operand in needed if isinstance(operand, bytes)]
        addresses = compiled([DRIVER, COUNTER, *(loop for loop, *_ in steps)])
        self.driver, self.counter, self.words = addresses[DRIVER], addresses[COUNTER], array("Q")

        fixed = {operand: place for place, operand in enumerate([*code.inputs, *outputs, *self.constants])}
        places, sizes = dict(fixed), list[int]()
        free: dict[int, list[int]] = {}  # memory is used again as soon as can be, so that it stays in the cache
        for loop, operands, result, finished in reversed(steps):
            if result not in fixed:
                if not free.get(result.bits):
                    free[result.bits] = [len(fixed) + len(sizes)]
                    sizes.append(block_bytes(result.bits))
                places[result] = free[result.bits].pop()
            self.words.extend([addresses[loop], len(operands) + 1, *(places[each] for each in (*operands, result))])
            for operand in finished:
                if isinstance(operand, Register) and operand not in fixed:
                    free.setdefault(operand.bits, []).append(places[operand])
        self.scratch = list(accumulate(sizes, initial=0))
