"""Finding text among keys: one loop over Arrow's string views, and the tables that it reads.

A view is two words. Its *head* holds the length and the first 4 bytes. Its *tail* holds the other bytes of a text of
up to 12, or else which buffer has the text, and where. A digest of a longer text's bytes stands in for that tail.
"""

from array import array
from collections.abc import Mapping
from functools import cache
from itertools import accumulate
from random import Random

from fastscore.engine.kernel.driver import loop
from fastscore.engine.perfect_hash import perfect_hash

VIEW_BITS = 128
_INLINE = 12
_SETTINGS = ("salt", "pepper", "last_shift", "last_slot", "default")


def tables(results: Mapping[str, int], default: int) -> list[bytes]:
    """The loop's constant operands: settings, shifts, owners, keys, and their text.

    A key is its head, its tail, and a word for its result and the start of its text.
    """
    texts = [key.encode() for key in results]
    seed, shifts, owners = perfect_hash(lambda seed: list(map(_Hash(seed).of_text, texts)))
    hash = _Hash(seed)
    keys = zip(texts, results.values(), accumulate(map(len, texts), initial=0), strict=False)
    words = [word for text, result, start in keys for word in (*hash.view(text), result | start << 32)]
    settings = [hash.salt, hash.pepper, len(shifts) - 1, len(owners) - 1, default]
    numbers = array("Q", settings), array("I", shifts), array("I", owners), array("Q", words)
    return [*map(bytes, numbers), b"".join(texts)]


class _Hash:
    """The loop's own hash, for placing the keys. Were the two to differ, no key would be found."""

    def __init__(self, seed: int) -> None:
        self.salt, self.pepper = map(Random(seed).getrandbits, (64, 64))

    def of_text(self, text: bytes) -> int:
        return self._mixed(*self.view(text))

    def view(self, text: bytes) -> tuple[int, int]:
        head = len(text) | int.from_bytes(text[:4], "little") << 32
        if len(text) <= _INLINE:
            return head, int.from_bytes(text[4:], "little")
        digest, last = 0, len(text) - 8
        for at in (*range(4, last, 8), last):
            digest = self._mixed(int.from_bytes(text[at : at + 8], "little"), digest)
        return head, digest

    def _mixed(self, one: int, other: int) -> int:
        high, low = divmod((one ^ self.salt) * (other ^ self.pepper), 2**64)
        return high ^ low


def _mix(name: str, one: str, other: str) -> str:
    return f"""
      %{name}_salted = xor i64 {one}, %salt
      %{name}_peppered = xor i64 {other}, %pepper
      %{name}_one = zext i64 %{name}_salted to i128
      %{name}_other = zext i64 %{name}_peppered to i128
      %{name}_product = mul i128 %{name}_one, %{name}_other
      %{name}_high = lshr i128 %{name}_product, 64
      %{name}_folded = xor i128 %{name}_high, %{name}_product
      %{name} = trunc i128 %{name}_folded to i64"""


def _load(name: str, kind: str, table: str, index: str | int) -> str:
    return f"""
      %{name}_at = getelementptr {kind}, ptr {table}, i64 {index}
      %{name} = load {kind}, ptr %{name}_at, align 1"""


@cache
def lookup(bits: int) -> str:
    """Of views, the column's buffers (their number, the address of their sizes, then theirs), and `tables`.

    The hash only proposes a key; the bytes decide. A view under a null or past the last row may hold anything, so it
    is followed only if it stays within a buffer.
    """
    body = f"""
      {_load("head", "i64", "%at0", 0)}
      {_load("inline", "i64", "%at0", 1)}
      %length = and i64 %head, {2**32 - 1}
      %is_short = icmp ule i64 %length, {_INLINE}
      br i1 %is_short, label %short, label %long
    short:
      {_probe("short", "%inline")}
      %proposed = select i1 %short_is_alike, i64 %short_result, i64 %default
      br label %decided
    long:
      %buffer = and i64 %inline, {2**32 - 1}
      {_load("buffers", "i64", "%start1", 0)}
      %exists = icmp ult i64 %buffer, %buffers
      br i1 %exists, label %measure, label %unlisted
    measure:
      {_load("sizes", "ptr", "%start1", 1)}
      {_load("size", "i64", "%sizes", "%buffer")}
      %cell = add i64 %buffer, 2
      {_load("data", "ptr", "%start1", "%cell")}
      %offset = lshr i64 %inline, 32
      %text = getelementptr i8, ptr %data, i64 %offset
      %last = sub i64 %length, 8
      %end = add i64 %offset, %length
      %is_within = icmp ule i64 %end, %size
      br i1 %is_within, label %each_word, label %unlisted
    each_word:
      %ahead = phi i64 [4, %measure], [%further, %each_word]
      %so_far = phi i64 [0, %measure], [%digest, %each_word]
      %from = call i64 @llvm.umin.i64(i64 %ahead, i64 %last)
      %word_at = getelementptr i8, ptr %text, i64 %from
      %word = load i64, ptr %word_at, align 1
      {_mix("digest", "%word", "%so_far")}
      %further = add i64 %ahead, 8
      %more_words = icmp ult i64 %ahead, %last
      br i1 %more_words, label %each_word, label %digested
    digested:
      {_probe("long", "%digest")}
      br i1 %long_is_alike, label %compare, label %unlisted
    compare:
      %key_start = lshr i64 %long_result, 32
      %key_text = getelementptr i8, ptr %start6, i64 %key_start
      %order = call i32 @memcmp(ptr %text, ptr %key_text, i64 %length)
      %is_same = icmp eq i32 %order, 0
      br i1 %is_same, label %decided, label %unlisted
    unlisted:
      br label %decided
    decided:
      %found = phi i64 [%proposed, %short], [%long_result, %compare], [%default, %unlisted]
      %out = trunc i64 %found to i{bits}"""
    settings = "".join(_load(name, "i64", "%start2", index) for index, name in enumerate(_SETTINGS))
    return loop(body, f"i{VIEW_BITS}", *[None] * 6, f"i{bits}", lanes=1, once=settings, fetching=True)


def _probe(name: str, tail: str) -> str:
    """The key that the hash proposes, its result, and whether its head and tail are alike."""
    return f"""
      {_mix(f"{name}_hash", "%head", tail)}
      %{name}_bucket = and i64 %{name}_hash, %last_shift
      {_load(f"{name}_narrow_shift", "i32", "%start3", f"%{name}_bucket")}
      %{name}_shift = zext i32 %{name}_narrow_shift to i64
      %{name}_upper = lshr i64 %{name}_hash, 32
      %{name}_shifted = xor i64 %{name}_upper, %{name}_shift
      %{name}_slot = and i64 %{name}_shifted, %last_slot
      {_load(f"{name}_owner", "i32", "%start4", f"%{name}_slot")}
      %{name}_key = getelementptr [3 x i64], ptr %start5, i32 %{name}_owner
      {_load(f"{name}_head", "i64", f"%{name}_key", 0)}
      {_load(f"{name}_tail", "i64", f"%{name}_key", 1)}
      {_load(f"{name}_result", "i64", f"%{name}_key", 2)}
      %{name}_heads = xor i64 %head, %{name}_head
      %{name}_tails = xor i64 {tail}, %{name}_tail
      %{name}_difference = or i64 %{name}_heads, %{name}_tails
      %{name}_is_alike = icmp eq i64 %{name}_difference, 0"""
