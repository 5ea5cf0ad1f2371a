import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from endostream.nets.cells import pack, unpack
from endostream.nets.dilation import TAKE, Dilation
from endostream.nets.filters import shrink
from endostream.nets.geometry import Geometry
from endostream.nets.lama import FourierBlock, fourier_bases, to_spectrum
from endostream.nets.motion import motion, warp
from endostream.nets.pmconv import PMConv
from endostream.nets.s2mlp import S2MLP

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def test_a_cell_holds_its_pixels_in_reading_order():
    picture = torch.rand(2, 3, 4, 6)
    cells = pack(picture)
    assert torch.equal(cells[:, 3:6, 1, 2], picture[:, :, 2, 5])
    assert torch.equal(unpack(cells), picture)


@pytest.mark.parametrize("size", [(8, 12), (9, 15)])
def test_the_matrices_are_the_fourier_transform(size):
    features = torch.rand(1, 2, *size)
    spectrum = to_spectrum(features, *fourier_bases(*size, CPU, torch.float32))
    wanted = torch.fft.rfft2(features, norm="ortho")
    assert torch.allclose(torch.complex(spectrum[:, 0::2], spectrum[:, 1::2]), wanted, atol=1e-4)


def test_a_fourier_block_sees_the_far_corner():
    block, features = FourierBlock(8, 4).eval(), torch.rand(1, 8, 16, 16)
    changed = features.clone()
    changed[..., 0, 0] += 5
    before, after = (block(x, *fourier_bases(16, 16, CPU, x.dtype)) for x in (features, changed))
    assert (after - before)[..., 7:10, 7:10].abs().max() > 1e-4


def test_s2mlp_shifts_each_quarter_its_own_way():
    dot = torch.zeros(1, 4, 3, 3)
    dot[..., 1, 1] = 1
    for copy, wanted in zip(S2MLP(4).shifts.split(4), ([5, 3, 7, 1], [7, 1, 5, 3]), strict=True):
        moved = torch.nn.functional.conv2d(dot, copy, padding=1, groups=4)
        assert moved.flatten(2).argmax(2)[0].tolist() == wanted


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_pmconv_fills_a_wide_hole_from_the_tissue_alone(dtype):
    tissue = torch.tensor([0.4, -0.3, -0.5, 1])[None, :, None, None]
    picture, cover = tissue.repeat(1, 1, 128, 128), torch.zeros(1, 1, 128, 128)
    picture[..., 30:100, 30:100] = cover[..., 30:100, 30:100] = 1
    inputs = pack(picture), pack(cover)
    fill = unpack(PMConv().to(dtype)(*(each.to(dtype) for each in inputs)))
    assert (fill - tissue).abs().max() < 0.01


def test_dilation_takes_in_the_cell_beside_the_glare():
    cover = torch.zeros(1, 1, 10, 10)
    cover[..., 4:6, 4] = 1
    taken = Dilation()(pack(cover))[0, 0] > TAKE
    assert taken.nonzero().tolist() == [[2, 1], [2, 2]]


@pytest.mark.parametrize("shift", [(0, 0), (1, 0), (-2, 3)])
def test_motion_is_found_despite_glare(shift):
    tissue = shrink(torch.randn(1, 1, 96, 128), 1, 3.0) * 2
    moved = tissue.roll(shift, (2, 3))
    free = torch.ones_like(tissue)
    free[..., 40:46, 60:66] = 0
    grid = motion((moved * free, free), (tissue, torch.ones_like(free)))
    error = (warp(tissue, grid) - moved)[..., 24:72, 24:104]
    assert error.std() < 0.1 * tissue.std()


@given(st.integers(1, 8192), st.integers(1, 8192))
def test_every_frame_fits_a_canvas_that_the_networks_take(height, width):
    size = Geometry.of(height, width)
    for cells, side in zip(size.cells, (height, width), strict=True):
        assert cells % 8 == 0
        assert cells * 2 * size.factor >= side


def test_mixed_sizes_share_few_engines():
    sides = range(200, 4000, 37)
    sizes = [(h, w) for h in sides for w in sides if 0.5 <= w / h <= 2]
    assert len({Geometry.of(*size).cells for size in sizes}) < 60 < 1000 < len(sizes)
