"""What `endostream doctor` looks at. It opens no connection, and takes no frame from a camera."""

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal

import av
import numpy as np

from endostream.desktop import INSTALL_QT_LIBRARIES, has_screen
from endostream.engine import cache
from endostream.engine.backend import BEST_FIRST, obstacle
from endostream.extras import advice
from endostream.profiles import DEFAULT
from endostream.video import cameras
from endostream.video.capture import SourceError
from endostream.video.outlets.virtual_camera import MAKING

_DECODERS = ("h264", "hevc", "mjpeg", "mpeg2video", "vp9")
_ENCODERS = ("libx264", "libx265", "libvpx-vp9", "ffv1")
_EXTRAS = {"train": ("tensorboard", "training"), "ray": ("ray", "clean --ray")}
_NVIDIA = "0x10de"

Verdict = Literal["ok", "note", "problem"]


@dataclass(frozen=True)
class Finding:
    """A note is something absent that not everyone needs. A problem should be mended."""

    verdict: Verdict
    text: str
    fix: str = ""


def back_ends() -> Iterator[Finding]:
    usable = [name for name in BEST_FIRST if not obstacle(name)]
    for name in BEST_FIRST:
        if name in usable:
            yield Finding("ok", f"{name}, the default" if name == usable[0] else name)
        elif name == "openvino":
            yield Finding("problem", "openvino is not installed", _pip("openvino"))
        else:  # the fix, where there is a GPU to use, stands under GPU
            yield Finding("note", f"{name}: {obstacle('cuda') or 'its extra is not installed'}")


def gpu(devices: Path = Path("/sys/bus/pci/devices")) -> Iterator[Finding]:
    if not obstacle("cuda"):
        import torch

        yield Finding("ok", f"{torch.cuda.get_device_name()}, CUDA {torch.version.cuda}")
        if obstacle("tensorrt"):
            yield Finding("note", "TensorRT would be faster", f"install it {advice('tensorrt')}")
    elif not any(map(_is_nvidia_card, devices.glob("*"))):
        yield Finding("note", "there is no NVIDIA GPU, so the CPU does the work")
    else:
        driver = "install NVIDIA's driver, restart, and see that nvidia-smi lists the GPU"
        fix = f"{driver}; then install a CUDA build of torch: {_pip('--force-reinstall torch')}"
        yield Finding("problem", f"an NVIDIA GPU is here, but {obstacle('cuda')}", fix)


def codecs() -> Iterator[Finding]:
    fix = _pip("--force-reinstall --only-binary av 'av>=18,<19'")
    for verb, names, works in (("reads", _DECODERS, _decodes), ("writes", _ENCODERS, _encodes)):
        if lacking := [name for name in names if not works(name)]:
            yield Finding("problem", f"this PyAV {verb} no {', '.join(lacking)}", fix)
        else:
            yield Finding("ok", f"{verb} {', '.join(names)}")


def video_devices() -> Iterator[Finding]:
    found = [each for each in cameras.list_cameras() if isinstance(each, cameras.Camera)]
    yield from map(_camera, found)
    if not found:
        fix = "plug in a camera or capture card; `endostream --source demo` needs none"
        yield Finding("note", "no camera was found", fix)
    if Path("/sys/module/v4l2loopback").exists():
        yield Finding("ok", "v4l2loopback is loaded, for a virtual camera")
    else:
        fix = f"for --output to one: sudo apt install v4l2loopback-dkms && {MAKING}"
        yield Finding("note", "there is no virtual camera", fix)


def display() -> Iterator[Finding]:
    """In a process of its own, because Qt ends a process in which it cannot start."""
    command = [sys.executable, "-P", "-m", "endostream.ui.probe"]
    try:
        probe = subprocess.run(command, capture_output=True, text=True, timeout=20)
    except subprocess.TimeoutExpired:
        yield Finding("problem", "the screen does not answer", "log in to the desktop again")
        return
    if not probe.returncode:
        yield from (Finding("ok", f"monitor {line}") for line in probe.stdout.splitlines())
    elif not has_screen():
        yield Finding("note", "there is no screen", "run it on the desktop, or with --headless")
    else:
        complaint = probe.stderr.strip().rpartition("\n")[2]
        cause = complaint.partition(": ")[2].partition("; run: ")[0] or "Qt does not start"
        yield Finding("problem", cause, f"check DISPLAY, and run: {INSTALL_QT_LIBRARIES}")


def permissions() -> Iterator[Finding]:
    refusals = [each for each in cameras.list_cameras() if isinstance(each, OSError)]
    for error in refusals:
        fix = cameras.JOIN_GROUP if isinstance(error, PermissionError) else "plug it in again"
        yield Finding("problem", f"{error.filename}: {error.strerror}", fix)
    if not refusals:
        yield Finding("ok", "no video device refuses this user")
    folder = cache.folder().absolute()
    nearest = next(each for each in (folder, *folder.parents) if os.access(each, os.F_OK))
    if nearest.is_dir() and os.access(nearest, os.W_OK) and shutil.disk_usage(nearest).free > 1e8:
        yield Finding("ok", f"engines are kept in {folder}")
    else:
        fix = "make room there, or set ENDOSTREAM_CACHE to a folder of your own"
        yield Finding("problem", f"engines cannot be kept in {folder}, so starts are slow", fix)


def extras() -> Iterator[Finding]:
    for extra, (module, use) in _EXTRAS.items():
        if importlib.util.find_spec(module):
            yield Finding("ok", extra)
        else:
            yield Finding("note", f"{use} needs {module}", f"install it {advice(extra)}")


CHECKS: dict[str, Callable[[], Iterator[Finding]]] = {
    "Back ends": back_ends,
    "GPU": gpu,
    "Codecs": codecs,
    "Cameras": video_devices,
    "Display": display,
    "Permissions": permissions,
    "Extras": extras,
}


def _pip(words: str) -> str:
    return f"{shlex.quote(sys.executable)} -m pip install {words}"


def _is_nvidia_card(device: Path) -> bool:
    vendor, kind = ((device / name).read_text().strip() for name in ("vendor", "class"))
    return vendor == _NVIDIA and kind.startswith("0x03")


def _camera(camera: cameras.Camera) -> Finding:
    try:
        mode = cameras.choose(camera.offers, DEFAULT.mode, str(camera.path))
    except SourceError as error:
        return Finding("problem", str(error), "set the device to one of them, or use another")
    text = f"{camera.path}: {camera.title}, {mode}"
    if mode.fps and mode.fps < cameras.FULL_RATE:
        return Finding("problem", f"{text}, which is slow", "plug it into a USB 3 port")
    return Finding("ok", text)


def _decodes(name: str) -> bool:
    try:
        return av.Codec(name, "r").is_decoder
    except ValueError:
        return False


def _encodes(name: str) -> bool:
    """Some encoders are listed, and fail only when they are opened."""
    try:
        encoder = av.CodecContext.create(name, "w")
        assert isinstance(encoder, av.VideoCodecContext)
        encoder.width, encoder.height, encoder.pix_fmt = 64, 64, "yuv420p"
        encoder.time_base, encoder.options = Fraction(1, 30), {"x265-params": "log-level=none"}
        frame = av.VideoFrame.from_ndarray(np.zeros((96, 64), np.uint8), "yuv420p")
        return bool([*encoder.encode(frame), *encoder.encode(None)])
    except (ValueError, av.FFmpegError):
        return False
