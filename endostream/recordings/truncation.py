"""Whether a container stops before its own headers say that it ends.

FFmpeg takes a cut in most containers for the end of the file, and reports nothing.
"""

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
    """At least this many bytes are cut off the end."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(1024)
    for packet, sync in ((188, 0), (192, 4), (204, 0)):
        if head[sync::packet].startswith(b"GGGG"):  # MPEG-TS
            return -size % packet
    for chunk_size in (_mp4_box, _riff_chunk, _asf_object):
        if chunk_size(head):
            return _overshoot(file, size, chunk_size)
    return _overshoot(file, size, _ebml_element) if head.startswith(b"\x1aE\xdf\xa3") else 0


def _overshoot(file: IO[bytes], size: int, chunk_size: ChunkSize) -> int:
    position = 0
    while position < size:
        file.seek(position)
        if not (step := chunk_size(file.read(_HEAD))):
            return 0
        position += step
    return position - size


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
