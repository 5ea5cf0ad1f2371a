"""Clean what OpenCV reads, and write it beside the raw picture.

python examples/opencv_loop.py case.mp4 both.mp4
"""

import sys
from pathlib import Path

import cv2

import endostream

source, output = sys.argv[1:]
if Path(output).exists():
    sys.exit(f"{output} exists")
capture = cv2.VideoCapture(int(source) if source.isdecimal() else source)
if not capture.isOpened():
    sys.exit(f"cannot open {source}")
fps = capture.get(cv2.CAP_PROP_FPS) or 30
width, height = (int(capture.get(n)) for n in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
writer = cv2.VideoWriter(output, cv2.VideoWriter.fourcc(*"mp4v"), fps, (2 * width, height))
if not writer.isOpened():
    sys.exit(f"cannot write {output}")

cleaner = endostream.Cleaner()
try:
    while (frame := capture.read()[1]) is not None:
        result = cleaner(frame, time=capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, order="bgr")
        writer.write(cv2.hconcat([frame, result.image]))
finally:  # Ctrl-C ends a camera's recording
    writer.release()
