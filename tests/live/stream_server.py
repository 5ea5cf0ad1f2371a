"""A camera on loopback or a pipe, in a process of its own. Each frame shows when it was taken.

    python -m tests.live.stream_server mjpeg|h264|y4m ADDRESS

It keeps to its schedule, so after SIGSTOP and SIGCONT it sends a backlog, as a network does.
SIGUSR1 changes its size and SIGUSR2 freezes it; a second one undoes each.
"""

import itertools
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import av
import numpy as np

BITS, RATE = 16, 30
SIZES = (256, 144), (320, 192)
toggled = {signal.SIGUSR1: False, signal.SIGUSR2: False}


def stamped(moment, width, height):
    """Pink, with a few glints, under a bar code of the moment in hundredths of a second."""
    image = np.full((height, width, 3), (190, 90, 90), np.uint8)
    bits = (round(moment * 100) >> np.arange(BITS)) & 1
    image[:16] = np.repeat(bits * 150, width // BITS)[:, None]
    left = round(moment * 20) % (width - 8)
    image[48::32, left : left + 6] = image[49::32, left : left + 6] = 255
    return image


def age(shown):
    """Seconds from when a shown frame was taken, by its own pixels, to its hand-over."""
    image = shown.frame.image
    bits = image[8, ((np.arange(BITS) + 0.5) * image.shape[1] / BITS).astype(int), 1] > 75
    hundredths = round(shown.time * 100) - int(bits @ (1 << np.arange(BITS)))
    return ((hundredths + 100) % (1 << BITS) - 100) / 100


def frames():
    start = moment = time.monotonic()
    for number in itertools.count():
        time.sleep(max(0, start + number / RATE - time.monotonic()))
        moment = moment if toggled[signal.SIGUSR2] else start + number / RATE
        frame = av.VideoFrame.from_ndarray(stamped(moment, *SIZES[toggled[signal.SIGUSR1]]))
        frame.pts, frame.time_base = number, Fraction(1, RATE)
        yield frame


def packets(codec, pixel_format, options):
    encoder = None
    for frame in frames():
        if encoder is None or encoder.width != frame.width:
            encoder = av.CodecContext.create(codec, "w")
            encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, pixel_format
            encoder.time_base, encoder.options = frame.time_base, dict(options)
        yield from encoder.encode(frame)


class MotionJpeg(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        for packet in packets("mjpeg", "yuvj420p", {"qmin": "3", "qmax": "3"}):
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {packet.size}\r\n\r\n"
            self.wfile.write(head.encode() + bytes(packet) + b"\r\n")


def send_h264(address):
    muxer = "rtsp" if address.startswith("rtsp") else "mpegts"
    options = {"listen": "1", "tcp_nodelay": "1"} if address.startswith("tcp") else {}
    options |= {"rtsp_transport": "tcp", "flush_packets": "1", "pkt_size": "1316"}
    with av.open(address, "w", muxer, container_options=options) as container:
        stream = container.add_stream("libx264", RATE)
        stream.width, stream.height = SIZES[0]
        for packet in packets("libx264", "yuv420p", {"tune": "zerolatency", "g": "5"}):
            packet.stream = stream
            container.mux(packet)


def send_y4m(address):
    with open(1 if address == "pipe:1" else address, "wb", buffering=0) as pipe:  # noqa: PTH123
        pipe.write(b"YUV4MPEG2 W%d H%d F%d:1 C420\n" % (*SIZES[0], RATE))
        for frame in frames():
            pipe.write(b"FRAME\n" + frame.to_ndarray(format="yuv420p").tobytes())


def serve_mjpeg(address):
    ThreadingHTTPServer(("127.0.0.1", urlsplit(address).port), MotionJpeg).serve_forever()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def process(*words, **options):
    """Killed, with no chance to say goodbye, when the block ends."""
    options = {"stderr": subprocess.DEVNULL, "cwd": Path(__file__).parents[2], **options}
    with subprocess.Popen(words, **options) as child:
        try:
            yield child
        finally:
            child.kill()


def serving(kind, address, **options):
    return process(sys.executable, "-m", "tests.live.stream_server", kind, str(address), **options)


if __name__ == "__main__":
    for number in toggled:
        signal.signal(number, lambda number, _: toggled.update({number: not toggled[number]}))
    {"mjpeg": serve_mjpeg, "h264": send_h264, "y4m": send_y4m}[sys.argv[1]](sys.argv[2])
