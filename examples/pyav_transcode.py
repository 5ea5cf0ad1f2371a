"""Transcode a recording's picture. Frames keep their times, colour tags and pixel format.

python examples/pyav_transcode.py case.mp4 cleaned.mkv
"""

import sys
from pathlib import Path

import av

import endostream

source, output = sys.argv[1:]
if Path(output).exists():
    sys.exit(f"{output} exists")

cleaner = endostream.Cleaner()
with av.open(source) as reader, av.open(output, "w") as writer:
    video = reader.streams.video[0]
    stream = writer.add_stream("libx264", video.average_rate, {"crf": "14", "preset": "superfast"})
    for name in ("width", "height", "pix_fmt", "colorspace", "color_range"):
        setattr(stream.codec_context, name, getattr(video.codec_context, name))
    stream.codec_context.time_base = video.time_base
    for frame in reader.decode(video):
        writer.mux(stream.encode(cleaner(frame).image))
    writer.mux(stream.encode(None))
