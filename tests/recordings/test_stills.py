"""Images, and numbered frames."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms, ImageOps

from endostream.recordings.orientation import matrix_of, orientation_of, upright
from tests.recordings.media import PAINT, Painter, everything_in, picture, play, write_video


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def shown(path):
    with Image.open(path) as image:
        return np.asarray(ImageOps.exif_transpose(image).convert("RGB")).astype(int)


def write_frames(pattern, numbers):
    Path(pattern).parent.mkdir(exist_ok=True)
    for number in numbers:
        Image.fromarray(picture(number)).save(pattern % number)


@pytest.mark.parametrize("output", ["out.png", "out.tif"])
@pytest.mark.parametrize("source", ["in.png", "in.tif"])
@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_depth_and_alpha_survive(clean, dtype, channels, source, output):
    rgb = picture(0, 65, 97, dtype)
    pixels = {1: rgb[..., 2], 3: rgb, 4: np.dstack([rgb, rgb[::-1, :, 1]])}[channels]
    if source == "in.tif":
        tifffile.imwrite(source, pixels, photometric="rgb" if channels > 1 else None)
    else:
        cv2.imwrite(source, pixels[..., [2, 1, 0, 3][:channels]] if channels > 1 else pixels)
    done = clean(source, output, "--masks", "masks")
    assert (done.status, done.errors) == (0, [])
    found = tifffile.imread(output) if output == "out.tif" else read(output)
    if output == "out.png" and channels > 1:
        found = found[..., [2, 1, 0, 3][:channels]]
    mask = read("masks/000000.png") == 255
    assert found.dtype == dtype
    assert np.array_equal(found[~mask], pixels[~mask])
    assert mask.any()
    assert (found[mask] != pixels[mask]).any()
    assert channels < 4 or np.array_equal(found[..., 3], pixels[..., 3])
    assert b"painter-1" in Path(output).read_bytes()


@pytest.mark.parametrize("output", ["out.jpg", "out.png", "out.tif", "out.bmp"])
@pytest.mark.parametrize("source", ["in.jpg", "in.png", "in.tif"])
@pytest.mark.parametrize("orientation", [3, 6, 7])
def test_pictures_stay_the_right_way_up(clean, orientation, source, output):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(picture()).save(source, exif=exif, quality=98)
    assert clean(source, output).status == 0
    before, after = shown(source), shown(output)
    assert np.abs(before - after)[before[..., 2] < 120].mean() < 3
    assert np.abs(after[before.min(axis=2) > 250] - PAINT).mean() < 25


@pytest.mark.parametrize("layout", ["contig", "separate"])
def test_a_turned_16_bit_tiff(clean, layout):
    pixels = picture(dtype=np.uint16) // 2
    stored = np.moveaxis(pixels, -1, 0) if layout == "separate" else pixels
    turned = [(ExifTags.Base.Orientation, "H", 1, 6, False)]
    tifffile.imwrite("in.tif", stored, photometric="rgb", planarconfig=layout, extratags=turned)
    assert clean("in.tif", "out.tif").status == 0
    assert np.array_equal(shown("out.tif"), np.rot90(pixels, -1) >> 8)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientations_agree_with_pillow(orientation):
    image = Image.fromarray(picture())
    image.getexif()[ExifTags.Base.Orientation] = orientation
    assert np.array_equal(upright(picture(), orientation), ImageOps.exif_transpose(image))
    assert orientation_of(matrix_of(orientation)) == orientation


def test_a_turned_video_gives_upright_pictures(clean):
    write_video("in.mp4", 1, prepare=lambda stream: stream.set_display_rotation(90))
    assert clean("in.mp4", "out.png").status == 0
    assert np.abs(shown("out.png") - np.rot90(Painter()(picture(), 0).image)).mean() < 8


@pytest.mark.parametrize("output", ["out.jpg", "out.png", "out.tif"])
def test_colour_profile_and_resolution_survive(clean, output):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(picture()).save("in.jpg", icc_profile=profile, dpi=(300, 300))
    clean("in.jpg", output)
    with Image.open(output) as image:
        assert image.info["icc_profile"] == profile
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)


def test_formats_that_would_lose_something_are_refused(refused):
    cv2.imwrite("deep.png", picture(dtype=np.uint16))
    cv2.imwrite("plain.bmp", picture())
    assert "16 bits" in refused("deep.png", "out.jpg")
    assert "lossless" in refused("plain.bmp", "out.jpg", "--lossless")
    assert "more than one frame" in refused(write_video("in.mp4", 2), "out.png")


@pytest.mark.parametrize("name", ["in.jpg", "in.png", "in.bmp"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_cut_image_is_refused(refused, name, dtype):
    pixels = picture(dtype=dtype if name == "in.png" else np.uint8)
    data = cv2.imencode(name, pixels)[1].tobytes()
    Path(name).write_bytes(data[: len(data) * 2 // 3])
    assert "damaged image" in refused(name, "out.png")


def test_every_page_of_a_tiff_is_kept(clean):
    pages = np.stack([picture(index, dtype=np.uint16) // 2 for index in range(3)])
    tifffile.imwrite("in.tif", pages, photometric="rgb")
    assert clean("in.tif", "out.tif").status == 0
    assert np.array_equal(tifffile.imread("out.tif", key=slice(None)), pages)


@pytest.mark.parametrize("source", ["frames", "frames/f%d.png"])
def test_numbered_frames_become_a_video_in_order_of_number(clean, source):
    write_frames("frames/f%d.png", range(8, 13))
    assert clean(source, "out.mkv", "--lossless", "--fps", "10").status == 0
    output, painter = play("out.mkv"), Painter()
    assert output.times == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
    for index in range(5):
        assert np.array_equal(output.rgb(index), painter(picture(8 + index), index / 10).image)


@pytest.mark.parametrize(
    ("words", "is_joined"),
    [
        (["frames", "out"], True),
        (["frames/f%d.png", "out"], True),
        (["frames/f%d.png", "out/f%d.png"], True),
        (["frames", "out", "--stills"], False),
    ],
)
def test_numbered_frames_share_the_cleaners_memory(clean, words, is_joined):
    write_frames("frames/f%d.png", range(8, 14))
    assert clean(*words).status == 0
    painter = Painter()
    for index in range(6):
        painter = painter if is_joined else Painter()
        expected = painter(picture(8 + index), index / 30).image
        assert np.array_equal(shown(f"out/f{8 + index}.png"), expected)


def test_an_unreadable_frame_leaves_a_gap_and_is_counted(clean):
    write_frames("frames/%03d.png", range(5))
    Path("frames/002.png").write_bytes(b"spoilt")
    done = clean("frames", "out.mp4", "--fps", "10")
    assert done.status == 1
    assert "1 of 5 frames" in done.errors[0]
    assert play("out.mp4").times == pytest.approx([0, 0.1, 0.3, 0.4])


def test_a_video_becomes_numbered_frames(clean):
    assert clean(write_video("in.mp4", 3), "out/f_%02d.png").status == 0
    assert everything_in(Path("out")) == ["f_00.png", "f_01.png", "f_02.png"]
