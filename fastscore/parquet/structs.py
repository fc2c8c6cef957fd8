"""The Thrift structures of a Parquet file, numbered as in parquet-format's parquet.thrift."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from thrift.protocol import fastbinary
from thrift.protocol.TCompactProtocol import TCompactProtocol, TCompactProtocolAccelerated
from thrift.Thrift import TException, TType
from thrift.transport.TTransport import TMemoryBuffer

Fields: TypeAlias = Mapping[int, tuple[str, Any]]  # a name, and a TType, the Fields of a struct, or [either] for a list

BOOL, I8, I16, I32, I64, BYTES = TType.BOOL, TType.BYTE, TType.I16, TType.I32, TType.I64, TType.STRING
_THRIFT_ERRORS = (TException, EOFError, TypeError, OverflowError, KeyError, AssertionError, RecursionError)


class MalformedError(Exception):
    """The bytes are not what Parquet prescribes."""


class Struct:
    """Any structure. A field that is not set is None."""

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return None

    def but(self, **fields: Any) -> "Struct":
        return Struct(**vars(self) | fields)


class Spec:
    """Reads and writes one kind of structure. Fields that it does not list are skipped."""

    def __init__(self, fields: Fields) -> None:
        self._fields = fields
        self._compiled = _arguments(fields)

    def read(self, data: bytes) -> tuple[Struct, int]:
        """The structure at the start of `data`, and its length."""
        struct, buffer = Struct(), TMemoryBuffer(data)
        protocol = TCompactProtocolAccelerated(buffer, string_length_limit=len(data), container_length_limit=len(data))
        try:
            fastbinary.decode_compact(struct, protocol, self._compiled)
        except _THRIFT_ERRORS as error:
            raise MalformedError("its metadata is damaged") from error
        return struct, buffer.cstringio_buf.tell()

    def write(self, struct: Struct) -> bytes:
        return bytes(fastbinary.encode_compact(struct, self._compiled))

    def including(self, data: bytes) -> "Spec":
        """This spec and every other field in `data`, which can then pass through. It takes a slow walk."""
        return Spec(_seen(self._fields, TType.STRUCT, TCompactProtocol(TMemoryBuffer(data))))


def _wire_type(kind: Any) -> int:
    return int(TType.STRUCT if isinstance(kind, Mapping) else TType.LIST if isinstance(kind, list) else kind)


def _arguments(kind: Any) -> Any:
    """A type in the form that Thrift's compiler generates."""
    if isinstance(kind, list):
        member = I32 if kind[0] is None else kind[0]  # only empty lists were seen
        return _wire_type(member), _arguments(member), False
    if not isinstance(kind, Mapping):
        return "BINARY" if kind == BYTES else None
    spec: list[Any] = [None] * (max(kind, default=0) + 1)
    for number, (name, field) in kind.items():
        spec[number] = number, _wire_type(field), name, _arguments(field), None
        setattr(Struct, name, None)  # found several times as fast as by __getattr__
    return [Struct, tuple(spec)]


def _seen(known: Any, wire_type: int, protocol: Any) -> Any:
    """Read one value. Return its type: `known`, with any fields that it lacked."""
    if known is not None and _wire_type(known) != wire_type:  # a writer's private use of a number
        _seen(None, wire_type, protocol)
        return known
    if wire_type == TType.LIST:
        member = known[0] if known else None
        member_type, length = protocol.readListBegin()
        for _ in range(length):
            member = _seen(member, member_type, protocol)
        protocol.readListEnd()
        return [member]
    if wire_type == TType.STRUCT:
        fields = dict(known or {})
        protocol.readStructBegin()
        while (header := protocol.readFieldBegin())[1] != TType.STOP:
            _, field_type, number = header
            name, kind = fields.get(number, (f"field_{number}", None))
            kind = _seen(kind, field_type, protocol)
            if number > 0 and kind is not None:
                fields[number] = name, kind
            protocol.readFieldEnd()
        protocol.readStructEnd()
        return fields
    if wire_type == BYTES:
        protocol.readBinary()
    else:
        protocol.skip(wire_type)
    return None if wire_type in (TType.MAP, TType.SET) else wire_type  # Parquet uses neither


def _numbered(**fields: Any) -> Fields:
    """Fields numbered from 1. None stands for a number that is not read."""
    return {number: field for number, field in enumerate(fields.items(), 1) if field[1] is not None}


_TIME = _numbered(adjusted_to_utc=BOOL, unit=_numbered(MILLIS={}, MICROS={}, NANOS={}))
_LOGICAL_TYPE = _numbered(
    STRING={}, MAP={}, LIST={}, ENUM={}, DECIMAL=_numbered(scale=I32, precision=I32), DATE={}, TIME=_TIME,
    TIMESTAMP=_TIME, INTERVAL={}, INTEGER=_numbered(bit_width=I8, signed=BOOL), UNKNOWN={}, JSON={}, BSON={}, UUID={},
    FLOAT16={}, VARIANT=_numbered(version=I8), GEOMETRY=_numbered(crs=BYTES),
    GEOGRAPHY=_numbered(crs=BYTES, algorithm=I32),
)  # fmt: skip
_ELEMENT = _numbered(
    type=I32, type_length=I32, repetition=I32, name=BYTES, children=I32, converted_type=I32, scale=I32, precision=I32,
    field_id=I32, logical_type=_LOGICAL_TYPE,
)  # fmt: skip
_KEY_VALUE = _numbered(key=BYTES, value=BYTES)
_STATISTICS = _numbered(
    max=BYTES, min=BYTES, nulls=I64, distinct=I64, max_value=BYTES, min_value=BYTES, max_exact=BOOL, min_exact=BOOL,
    nans=I64,
)  # fmt: skip
_CHUNK_METADATA = _numbered(
    type=I32, encodings=[I32], path=[BYTES], codec=I32, values=I64, uncompressed_size=I64, compressed_size=I64,
    key_values=[_KEY_VALUE], data_page_offset=I64, index_page_offset=I64, dictionary_page_offset=I64,
    statistics=_STATISTICS, encoding_stats=[_numbered(page_type=I32, encoding=I32, count=I32)],
    bloom_filter_offset=I64, bloom_filter_length=I32,
    size_statistics=_numbered(unencoded_bytes=I64, repetition_levels=[I64], definition_levels=[I64]),
)  # fmt: skip
_CHUNK = _numbered(
    file_path=BYTES, file_offset=I64, metadata=_CHUNK_METADATA, offset_index_offset=I64, offset_index_length=I32,
    column_index_offset=I64, column_index_length=I32,
)  # fmt: skip
_ROW_GROUP = _numbered(
    chunks=[_CHUNK], uncompressed_size=I64, rows=I64,
    sorting_columns=[_numbered(column=I32, descending=BOOL, nulls_first=BOOL)], file_offset=I64, compressed_size=I64,
    ordinal=I16,
)  # fmt: skip
_FOOTER = _numbered(
    version=I32, schema=[_ELEMENT], rows=I64, row_groups=[_ROW_GROUP], key_values=[_KEY_VALUE], created_by=BYTES,
    column_orders=[_numbered(TYPE_ORDER={}, IEEE_754_TOTAL_ORDER={})], encryption={},
)  # fmt: skip

FOOTER = Spec(_FOOTER)
# Chunks are most of a footer, and skipping a field is many times as fast as reading it.
_GROUP_SIZE = _numbered(chunks=None, uncompressed_size=I64, rows=I64)
_CHUNK_SIZE = {5: _CHUNK_METADATA[5], 6: _CHUNK_METADATA[6], 16: ("size_statistics", _numbered(unencoded_bytes=I64))}
FOOTER_WITHOUT_CHUNKS = Spec({**_FOOTER, 4: ("row_groups", [_GROUP_SIZE])})
FOOTER_WITH_SIZES = Spec(
    {**_FOOTER, 4: ("row_groups", [{**_GROUP_SIZE, 1: ("chunks", [{3: ("metadata", _CHUNK_SIZE)}])}])}
)
PAGE_HEADER = Spec(_numbered(type=I32, uncompressed_size=I32, compressed_size=I32, crc=I32))
