"""PyTorch's CUDA tensors, by DLPack."""

import os
import subprocess
import sys

import numpy as np
import pytest
from vmafcompare import Scorer, score

pytestmark = pytest.mark.needs("torch")
OPTIONS = {"features": "psnr"}


@pytest.fixture
def torch():
    import torch

    return torch


@pytest.fixture
def video():
    ref = np.random.default_rng(2).integers(0, 256, (6, 97, 131, 3), dtype=np.uint8)
    return ref, ref & 0xF0


FORMS = {
    "rgb": lambda side, put: put(side),
    "channels first": lambda side, put: put(np.moveaxis(side, 3, 1)),
    "cropped grey": lambda side, put: put(side[..., 0])[:, 3:-4, 5:-7],
    "planes": lambda side, put: [(put(of[..., 0]), put(of[::2, ::2, 1]), put(of[::2, ::2, 2])) for of in side],
    "nv12": lambda side, put: [(put(of[..., 0]), put(of[::2, ::2, 1:])) for of in side],
    "16 bits": lambda side, put: put(np.moveaxis(side, 3, 1).astype(np.uint16) * 257),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_tensors_score_as_arrays_with_no_host_copy(form, video, torch, same):
    tensors = [form(side, lambda array: torch.from_numpy(array.copy()).cuda()) for side in video]
    expected = score(*(form(side, np.copy) for side in video), depth=16, **OPTIONS)
    results = score(*tensors, depth=16, **OPTIONS)
    same(results, expected)
    assert results.host_copies == 0
    same(score(*tensors, depth=16, backend="cpu", **OPTIONS), expected)


def test_a_tensor_is_read_after_its_streams_work_and_before_its_next(video, torch, same):
    ref, dist = (torch.from_numpy(side).cuda() for side in video)
    pair = torch.zeros_like(ref[:2])
    torch.cuda.synchronize()
    with Scorer(**OPTIONS) as scorer, torch.cuda.stream(torch.cuda.Stream()):
        for frames in zip(ref, dist, strict=True):
            torch.cuda._sleep(20_000_000)
            pair.copy_(torch.stack(frames))
            scorer.push(*pair)
            pair.zero_()
        same(scorer.finish(), score(*video, **OPTIONS))


def test_tensors_are_let_go(video, torch):
    before = torch.cuda.memory_allocated()
    score(*(torch.from_numpy(side).cuda() for side in video))
    assert torch.cuda.memory_allocated() == before


def test_mistakes_are_named(video, torch):
    tensor = torch.from_numpy(video[0]).cuda()
    with pytest.raises(TypeError, match="float32"):
        score(tensor.float(), tensor)
    with pytest.raises(ValueError, match="must be contiguous"):
        score(tensor.permute(0, 3, 1, 2), tensor)


@pytest.mark.parametrize(("visible", "start"), [("0", "NVIDIA"), ("", "CPU"), ("-1", "CPU")])
def test_cuda_visible_devices_chooses_the_device(visible, start):
    program = "import numpy, vmafcompare; a = numpy.zeros((64, 64), 'uint8'); print(vmafcompare.score(a, a).device)"
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": visible}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment, text=True).startswith(start)
