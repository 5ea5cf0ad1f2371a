"""PNG, JPEG, TIFF and BMP files, with their depth, alpha, EXIF and colour profile.

Pillow has no 16-bit colour, so OpenCV reads that, and OpenCV and tifffile write PNG and TIFF.
"""

import io
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
import tifffile
from PIL import Image, PngImagePlugin
from PIL.ExifTags import Base as Tag

from endostream.cleaning import LONGEST_SIDE
from endostream.errors import cause_of
from endostream.recordings.orientation import UPRIGHT, upright
from endostream.recordings.recording import FileError, refuse_oversize

JPEG_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif")
TIFF_SUFFIXES = (".tif", ".tiff")
STILL_SUFFIXES = (".png", ".bmp", *JPEG_SUFFIXES, *TIFF_SUFFIXES)

_PNG_HEADER = 33  # the signature and IHDR; byte 24 is the bit depth
_TIFF_TEXTS = (Tag.Make, Tag.Model, Tag.DateTime, Tag.Artist, Tag.Copyright)


@dataclass(frozen=True)
class Still:
    pixels: np.ndarray  # uint8 or uint16; H×W grey, H×W×3 RGB or H×W×4 RGBA
    exif: Image.Exif = field(default_factory=Image.Exif)
    icc_profile: bytes | None = None
    dpi: tuple[float, float] | None = None

    @property
    def orientation(self) -> int:
        number = self.exif.get(Tag.Orientation, UPRIGHT)
        return int(number) if number in range(1, 9) else UPRIGHT

    @property
    def rgb(self) -> np.ndarray:
        if self.pixels.ndim == 2:
            return cv2.merge([self.pixels] * 3)
        return np.ascontiguousarray(self.pixels[..., :3])

    def with_rgb(self, rgb: np.ndarray) -> "Still":
        if self.pixels.ndim == 2:
            return replace(self, pixels=cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
        has_alpha = self.pixels.shape[2] == 4
        return replace(self, pixels=np.dstack([rgb, self.pixels[..., 3]]) if has_alpha else rgb)


@contextmanager
def opened_image(path: Path) -> Iterator[Image.Image]:
    """The image with only its header read. Pillow's many kinds of fault become FileError."""
    with path.open("rb") as file:
        try:
            with warnings.catch_warnings(action="ignore"):
                image = Image.open(file, formats=("PNG", "JPEG", "TIFF", "BMP"))
            refuse_oversize(*image.size)
            yield image
        except Image.DecompressionBombError:
            raise FileError(f"too large: the limit is {LONGEST_SIDE} pixels a side") from None
        except Image.UnidentifiedImageError:
            raise FileError("not an image that can be read") from None
        except (OSError, ValueError, SyntaxError, EOFError, TypeError, cv2.error) as error:
            raise FileError(f"damaged image: {cause_of(error)}") from None


def read_still(path: Path) -> Still:
    with opened_image(path) as image:
        return read_page(image, path)


def read_page(image: Image.Image, path: Path) -> Still:
    """The page that `image` is at. Both libraries turn a TIFF upright as they read it."""
    refuse_oversize(*image.size)
    pixels = _deep_colour(image, path) if _has_deep_colour(image, path) else _shallow(image)
    exif = image.getexif()
    if image.format == "TIFF":
        texts = {int(tag): exif[tag] for tag in _TIFF_TEXTS if tag in exif}
        exif = Image.Exif()
        exif.update(texts)
    profile = None if image.mode in ("CMYK", "LAB", "LA") else image.info.get("icc_profile")
    return Still(pixels, exif, profile, image.info.get("dpi"))


def _has_deep_colour(image: Image.Image, path: Path) -> bool:
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "PNG":
        with path.open("rb") as file:
            return file.read(_PNG_HEADER)[24] == 16
    return image.format == "TIFF" and np.max(image.getexif().get(Tag.BitsPerSample, 8)) == 16


def _deep_colour(image: Image.Image, path: Path) -> np.ndarray:
    tags = image.getexif()
    if image.format == "TIFF" and tags.get(Tag.PlanarConfiguration) == 2:  # OpenCV garbles these
        layers = tifffile.imread(path, key=image.tell())
        return upright(np.moveaxis(layers, 0, -1), Still(layers, tags).orientation)
    image.load()  # raises on damage, which OpenCV would only print
    data, page = np.memmap(path, mode="r"), image.tell()
    _, pages = cv2.imdecodemulti(data, cv2.IMREAD_UNCHANGED, None, (page, page + 1))
    if not pages:
        raise FileError("this kind of 16-bit image cannot be read")
    return _swap_red_and_blue(pages[0])


def _shallow(image: Image.Image) -> np.ndarray:
    if image.mode in ("I", "F"):
        raise FileError("signed, 32-bit and floating-point images are not supported")
    if image.mode.startswith("I;16"):
        return np.asarray(image).astype(np.uint16)
    is_grey = image.mode in ("1", "L")
    return np.asarray(
        image.convert("RGBA" if image.has_transparency_data else "L" if is_grey else "RGB")
    )


def _swap_red_and_blue(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2:
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)


def write_still(path: Path, still: Still, stamp: str) -> None:
    """The suffix chooses the format. `stamp` says how the picture was processed."""
    suffix = path.suffix.lower()
    with path.open("wb") as file:
        if suffix in TIFF_SUFFIXES:
            with tifffile.TiffWriter(file) as tiff:
                write_tiff_page(tiff, still, stamp)
        else:
            {".png": _write_png, ".bmp": _write_bmp}.get(suffix, _write_jpeg)(file, still, stamp)


def write_tiff_page(tiff: tifffile.TiffWriter, still: Still, stamp: str) -> None:
    texts = {tag: str(still.exif[tag]).encode() for tag in _TIFF_TEXTS if tag in still.exif}
    tags: list[Any] = [(tag, "s", 0, text, False) for tag, text in texts.items()]
    tiff.write(
        still.pixels,
        photometric="minisblack" if still.pixels.ndim == 2 else "rgb",
        extrasamples=["unassalpha"] if still.pixels.shape[2:] == (4,) else None,
        compression="zlib",
        compressionargs={"level": 1},
        predictor=True,
        description=stamp.encode(),
        iccprofile=still.icc_profile,
        resolution=_resolution(still),
        metadata=None,
        extratags=[*tags, (Tag.Orientation, "H", 1, still.orientation, False)],
    )


def _resolution(still: Still) -> tuple[float, float] | None:
    if still.dpi is None or not all(0 < float(dots) < 1e7 for dots in still.dpi):
        return None
    return float(still.dpi[0]), float(still.dpi[1])


def _write_png(file: IO[bytes], still: Still, stamp: str) -> None:
    bare = cv2.imencode(".png", _swap_red_and_blue(still.pixels))[1].data
    chunks = {b"iTXt": b"Comment\0\0\0\0\0" + stamp.encode()}
    if still.icc_profile:
        chunks[b"iCCP"] = b"ICC profile\0\0" + zlib.compress(still.icc_profile)
    if still.exif:
        chunks[b"eXIf"] = still.exif.tobytes().removeprefix(b"Exif\0\0")
    if dpi := _resolution(still):
        chunks[b"pHYs"] = b"".join(round(dots / 0.0254).to_bytes(4) for dots in dpi) + b"\1"
    file.write(bare[:_PNG_HEADER])
    for name, data in chunks.items():
        PngImagePlugin.putchunk(file, name, data)
    file.write(bare[_PNG_HEADER:])


def _write_jpeg(file: IO[bytes], still: Still, stamp: str) -> None:
    if still.pixels.dtype != np.uint8 or still.pixels.shape[2:] == (4,):
        raise FileError("JPEG cannot hold its 16 bits or its alpha; write .png or .tif")
    encoded = io.BytesIO()  # given a real file, Pillow overlooks a write that falls short
    Image.fromarray(still.pixels).save(
        encoded,
        "JPEG",
        quality=96,
        subsampling="4:4:4",
        comment=stamp,
        exif=still.exif.tobytes() if still.exif else b"",
        icc_profile=still.icc_profile,
        dpi=_resolution(still) or (0, 0),
    )
    file.write(encoded.getbuffer())


def _write_bmp(file: IO[bytes], still: Still, stamp: str) -> None:
    """BMP has no metadata: the pixels are turned upright, and the stamp trails them."""
    if still.pixels.dtype != np.uint8:
        raise FileError("BMP cannot hold its 16 bits; write .png or .tif")
    pixels = _swap_red_and_blue(upright(still.pixels, still.orientation))
    file.write(cv2.imencode(".bmp", pixels)[1].tobytes() + stamp.encode())
