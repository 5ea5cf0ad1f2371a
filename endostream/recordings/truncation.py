"""Damage to a container that FFmpeg does not report: it takes most cuts for the end of a file."""

import os
from collections.abc import Callable
from typing import IO

_ASF_HEADER = bytes.fromhex("3026b2758e66cf11")
_ASF_DATA = bytes.fromhex("3626b2758e66cf11")
_MP4_BOXES = b"ftyp moov mdat moof mfra wide free skip uuid styp sidx meta pnot prft emsg".split()
_HEAD = 32  # bytes that hold any chunk's header

# Given a chunk's first bytes, the distance to the next chunk; 0 if there is no telling.
ChunkSize = Callable[[bytes], int]


def missing_bytes(file: IO[bytes]) -> int:
    """At least this many bytes are cut off the end. Only headers are read."""
    size, head = file.seek(0, os.SEEK_END), _read_at(file, 0, 1024)
    if packets := _transport_packets(head):
        return -size % packets[0]
    kinds = [kind for kind in (_mp4_box, _riff_chunk, _asf_object) if kind(head[:_HEAD])]
    kinds += [_ebml_element] * head.startswith(b"\x1aE\xdf\xa3")
    return max(0, _walk(file, size, kinds[0])[0] - size) if kinds else 0


def garbled_bytes(file: IO[bytes]) -> int:
    """Bytes that FFmpeg passes over in MPEG-TS, all of which is read, or in fragmented MP4."""
    size, head = file.seek(0, os.SEEK_END), _read_at(file, 0, 1024)
    if packets := _transport_packets(head):
        length, sync = packets
        file.seek(0)
        marks = (block[sync::length] for block in iter(lambda: file.read(length << 12), b""))
        return length * sum(len(each) - each.count(b"G") for each in marks)
    end, names = _walk(file, size, _mp4_box)
    return max(0, size - end) if b"moof" in names and b"mfra" not in names else 0


def _transport_packets(head: bytes) -> tuple[int, int] | None:
    """The length of MPEG-TS packets, and where each has its sync byte."""
    layouts = (188, 0), (192, 4), (204, 0)
    return next(((n, sync) for n, sync in layouts if head[sync::n].startswith(b"GGGG")), None)


def _walk(file: IO[bytes], size: int, chunk_size: ChunkSize) -> tuple[int, set[bytes]]:
    """Where the chain of chunks ends, and the names met if they are MP4 boxes."""
    position, names = 0, set()
    while position < size and (step := chunk_size(head := _read_at(file, position, _HEAD))):
        position += step
        names.add(head[4:8])
    return position, names


def _read_at(file: IO[bytes], position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)


def _mp4_box(head: bytes) -> int:
    size = int.from_bytes(head[:4])
    if head[4:8] not in _MP4_BOXES:
        return 0
    return int.from_bytes(head[8:16]) if size == 1 else size


def _riff_chunk(head: bytes) -> int:
    size = int.from_bytes(head[4:8], "little")
    return 8 + size if head.startswith(b"RIFF") and size != 0xFFFFFFFF else 0


def _asf_object(head: bytes) -> int:
    return int.from_bytes(head[16:24], "little") if head[:8] in (_ASF_HEADER, _ASF_DATA) else 0


def _ebml_element(head: bytes) -> int:
    """An element of unknown size, as live recorders write them, is stepped into."""
    name = 9 - head[0].bit_length()
    is_known = name == 4 or head[0] in b"\xec\xbf\xe7\xa3\xa0"  # top level, or within a cluster
    if not is_known or len(head) <= name or not head[name]:
        return 0
    width = 9 - head[name].bit_length()
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(head[name : name + width]) & unknown
    return name + width + (0 if size == unknown else size)
