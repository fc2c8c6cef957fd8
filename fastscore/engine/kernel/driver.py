"""The machine code that every kernel shares, in LLVM's assembly language: the frame of a loop, and what calls it.

An operand's *place* is four words: its address, the bytes from one block to the next (0 for scratch memory, which each
block uses anew), 1 unless it is a constant, and for an input the address where it ends.
"""

BLOCK = 2048  # rows

# A step is its loop's address, the number of its operands (the result is the last), and the number of each one's place.
# The inputs' places come first. A loop would read past their ends, so their last block is read from a copy in `spare`.
DRIVER = """
define void @function(ptr %steps, ptr %end, ptr %places, i64 %inputs, i64 %last, ptr %spare) {
entry:
  br label %each_block
each_block:
  %block = phi i64 [0, %entry], [%next_block, %block_done]
  %is_last = icmp eq i64 %block, %last
  br i1 %is_last, label %each_input, label %each_step
each_input:
  %input = phi i64 [0, %each_block], [%next_input, %each_input]
  %copy = phi ptr [%spare, %each_block], [%next_copy, %each_input]
  %row = getelementptr [4 x i64], ptr %places, i64 %input
  %place = load [4 x i64], ptr %row
  %address = extractvalue [4 x i64] %place, 0
  %stride = extractvalue [4 x i64] %place, 1
  %limit = extractvalue [4 x i64] %place, 3
  %skip = mul i64 %block, %stride
  %start = add i64 %address, %skip
  %rest = sub i64 %limit, %start
  %original = inttoptr i64 %start to ptr
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %original, i64 %rest, i1 false)
  %moved = insertvalue {ptr, i64} zeroinitializer, ptr %copy, 0
  store {ptr, i64} %moved, ptr %row
  %next_copy = getelementptr i8, ptr %copy, i64 %rest
  %next_input = add i64 %input, 1
  %more_inputs = icmp ult i64 %next_input, %inputs
  br i1 %more_inputs, label %each_input, label %each_step
each_step:
  %step = phi ptr [%steps, %each_block], [%steps, %each_input], [%next_step, %each_step]
  %loop = load ptr, ptr %step
  %counter = getelementptr i64, ptr %step, i64 1
  %count = load i64, ptr %counter
  %operands = getelementptr i64, ptr %step, i64 2
  call void %loop(ptr %operands, ptr %places, i64 %block)
  %next_step = getelementptr i64, ptr %operands, i64 %count
  %more_steps = icmp ult ptr %next_step, %end
  br i1 %more_steps, label %each_step, label %block_done
block_done:
  %next_block = add i64 %block, 1
  br i1 %is_last, label %done, label %each_block
done:
  ret void
}
"""

# Each of `count` words at `masks`, the address of a mask, becomes the number of its set bits from `first` up to `end`.
COUNTER = """
define void @function(ptr %masks, i64 %count, i64 %first, i64 %end) {
entry:
  %aligned = and i64 %first, -64
  br label %each_mask
each_mask:
  %number = phi i64 [0, %entry], [%next_number, %mask_done]
  %cell = getelementptr ptr, ptr %masks, i64 %number
  %mask = load ptr, ptr %cell
  br label %each_word
each_word:
  %bit = phi i64 [%aligned, %each_mask], [%next_bit, %each_word]
  %so_far = phi i64 [0, %each_mask], [%sum, %each_word]
  %next_bit = add i64 %bit, 64
  %byte = lshr i64 %bit, 3
  %at = getelementptr i8, ptr %mask, i64 %byte
  %word = load i64, ptr %at, align 1
  %before = call i64 @llvm.usub.sat.i64(i64 %first, i64 %bit)
  %after = call i64 @llvm.usub.sat.i64(i64 %next_bit, i64 %end)
  %outside = add i64 %before, %after
  %lowered = lshr i64 %word, %before
  %inside = shl i64 %lowered, %outside
  %ones = call i64 @llvm.ctpop.i64(i64 %inside)
  %sum = add i64 %so_far, %ones
  %more_words = icmp ult i64 %next_bit, %end
  br i1 %more_words, label %each_word, label %mask_done
mask_done:
  store i64 %sum, ptr %cell
  %next_number = add i64 %number, 1
  %more_masks = icmp ult i64 %next_number, %count
  br i1 %more_masks, label %each_mask, label %done
done:
  ret void
}
"""

_FIND = """
  %entry{n} = getelementptr i64, ptr %operands, i64 {n}
  %number{n} = load i64, ptr %entry{n}
  %row{n} = getelementptr [4 x i64], ptr %places, i64 %number{n}
  %place{n} = load {{ptr, i64, i64}}, ptr %row{n}
  %address{n} = extractvalue {{ptr, i64, i64}} %place{n}, 0
  %stride{n} = extractvalue {{ptr, i64, i64}} %place{n}, 1
  %varies{n} = extractvalue {{ptr, i64, i64}} %place{n}, 2
  %skip{n} = mul i64 %block, %stride{n}
  %start{n} = getelementptr i8, ptr %address{n}, i64 %skip{n}
  %pace{n} = mul i64 %varies{n}, {size}
"""

# While a loop computes, the first operand's next block is fetched from memory. A fetch past its end is harmless.
_FETCH = """
  %ahead{line} = getelementptr i8, ptr %next_block, i64 {line}
  call void @llvm.prefetch.p0(ptr %ahead{line}, i32 0, i32 2, i32 1)
"""

CACHE_LINE = 64  # bytes


def block_bytes(bits: int) -> int:
    return BLOCK * bits // 8


def loop(body: str, *kinds: str | None, lanes: int, once: str = "", fetching: bool = False) -> str:
    """A function in which `body` makes `%out` from the operands `%x0`, `%x1` and so on. The last kind is the result's.

    They lie at `%at0`, `%at1`. An operand of no kind is a table, which `body` and `once` find at `%start0`, `%start1`.
    """
    sizes = {n: _bytes(kind) for n, kind in enumerate(kinds) if kind}
    *operands, result = sizes
    lines = [
        "define void @function(ptr %operands, ptr %places, i64 %block) {\nentry:",
        *(_FIND.format(n=n, size=sizes.get(n, 0)) for n in range(len(kinds))),
        once,
        "br label %turn\nturn:",
        "%first = phi i64 [0, %entry], [%next, %store]",
        *(f"%at{n} = phi ptr [%start{n}, %entry], [%then{n}, %store]" for n in sizes),
        "%next_block = getelementptr i8, ptr %at0, i64 %stride0",
        *(_FETCH.format(line=line) for line in range(0, sizes[0] * fetching, CACHE_LINE)),
        *(f"%x{n} = load {kinds[n]}, ptr %at{n}, align 1" for n in operands),
        body,
        "br label %store\nstore:",
        f"store {kinds[result]} %out, ptr %at{result}, align 1",
        *(f"%then{n} = getelementptr i8, ptr %at{n}, i64 %pace{n}" for n in sizes),
        f"%next = add i64 %first, {lanes}",
        f"%more = icmp ult i64 %next, {BLOCK}",
        "br i1 %more, label %turn, label %done\ndone:\nret void\n}",
    ]
    return "\n".join(lines)


def _bytes(kind: str) -> int:
    lanes, _, element = kind.strip("<>").rpartition(" x ")
    return int(lanes or 1) * int({"float": "i32", "double": "i64"}.get(element, element)[1:]) // 8
