"""A slot for each key, found from its hash with no probing."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

_SPARSE_UP_TO = 128


class PerfectHash(NamedTuple):
    """The hash h of key number k leads to `owners[((h >> 32) ^ shifts[h % len(shifts)]) % len(owners)] == k`.

    Both lengths are powers of two. A slot that no key needs holds key 0.
    """

    seed: int
    shifts: list[int]
    owners: list[int]


def perfect_hash(hashes: Callable[[int], Sequence[int]]) -> PerfectHash:
    """`hashes` gives the 64-bit hash of each key under a seed."""
    return next(found for seed in count() if (found := _placed(hashes(seed), seed)))


def _placed(hashes: Sequence[int], seed: int) -> PerfectHash | None:
    """None if this seed makes keys collide.

    A few keys need no shifts: in a table of the square of their number, about one seed in seven has no collision.
    More are placed by hash and displace (Belazzougui, Botelho and Dietzfelbinger, 2009).
    """
    sparse = len(hashes) <= _SPARSE_UP_TO
    size = 1 << (len(hashes) ** 2 // 4 + 16 if sparse else 2 * len(hashes)).bit_length()
    shifts = [0] * (1 if sparse else size // 8)
    buckets: dict[int, list[tuple[int, int]]] = {}
    for key, code in enumerate(hashes):
        buckets.setdefault(code % len(shifts), []).append((key, (code >> 32) % size))
    owners = [-1] * size
    for bucket, members in sorted(buckets.items(), key=lambda pair: -len(pair[1])):
        if len({slot for _, slot in members}) < len(members):
            return None
        while any(owners[slot ^ shifts[bucket]] >= 0 for _, slot in members):
            shifts[bucket] += 1
        for key, slot in members:
            owners[slot ^ shifts[bucket]] = key
    return PerfectHash(seed, shifts, [max(key, 0) for key in owners])
