"""Compiling functions for this processor, each once in a process."""

from collections.abc import Iterable
from functools import cache
from threading import Lock

import llvmlite.binding as llvm

_LIBC = "declare i32 @memcmp(ptr, ptr, i64)"

_lock = Lock()
_addresses: dict[str, int] = {}


@cache
def is_allowed() -> bool:
    """A hardened system may forbid a process to run code that it wrote."""
    try:
        llvm.check_jit_execution()
    except OSError:
        return False
    return True


def compiled(functions: Iterable[str]) -> dict[str, int]:
    """The address of each function's machine code, which stays there until the process ends."""
    with _lock:
        new = [text for text in dict.fromkeys(functions) if text not in _addresses]
        if names := {text: f"function{number}" for number, text in enumerate(new, len(_addresses))}:
            module = "\n".join([_LIBC, *(text.replace("@function", f"@{name}") for text, name in names.items())])
            _engine().add_module(llvm.parse_assembly(module))
            _engine().finalize_object()
            _addresses.update({text: _engine().get_function_address(name) for text, name in names.items()})
        return dict(_addresses)


@cache
def _engine() -> llvm.ExecutionEngine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    features = llvm.get_host_cpu_features().flatten()
    machine = target.create_target_machine(llvm.get_host_cpu_name(), features, opt=1, jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
