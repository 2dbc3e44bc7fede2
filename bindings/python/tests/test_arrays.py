"""Arrays score as the command scores the same samples in files."""

import numpy as np
import pytest
import vmafcompare
from vmafcompare import score, score_files

FEATURES = ["psnr=enable_apsnr=true", "float_ssim"]


@pytest.mark.parametrize(
    ("pixel_format", "depth", "chroma"),
    [
        ("yuv420p", 8, (48, 64)),
        ("yuv422p10le", 10, (96, 64)),
        ("yuv444p12le", 12, (96, 128)),
        ("yuv420p16le", 16, (48, 64)),
    ],
)
def test_planes(pixel_format, depth, chroma, clips, same):
    ref, dist = clips.planes(pixel_format, np.uint8 if depth == 8 else np.uint16, chroma)
    expected = score_files(*clips.converted(pixel_format, "y4m"), features=FEATURES)
    same(score(ref, iter(dist), depth=depth, features=FEATURES), expected)


def test_interleaved_chroma_and_luma_alone(clips, same):
    sides = clips.planes("yuv420p10le", np.uint16)
    expected = score(*sides, depth=10, features=FEATURES)
    p010 = [[(y << 6, np.dstack([u, v]) << 6) for y, u, v in side] for side in sides]
    same(score(*p010, depth=10, features=FEATURES), expected)
    luma = [np.stack([y for y, _, _ in side]) for side in sides]
    assert score(*luma, depth=10)["vmaf"].tolist() == expected["vmaf"].tolist()
    assert score(sides[0][0], sides[1][0], depth=10)["vmaf"].tolist() == [expected["vmaf"][0]]


def test_rgb_in_every_layout(clips, same):
    ref, dist = clips.rgb()
    options = {"features": ["psnr", "ssimulacra2"]}
    expected = score_files(*clips.converted("rgb24", "nut"), **options)
    same(score(ref, dist, **options), expected)
    same(score(*(np.moveaxis(side, 3, 1) for side in (ref, dist)), **options), expected)
    same(score(*(np.pad(side, [(0, 0)] * 3 + [(0, 1)]) for side in (ref, dist)), **options), expected)
    deep = [side.astype(np.uint16) << 2 for side in (ref, dist)]
    same(score(*deep, depth=10), score(*(np.moveaxis(side, 3, 1).copy() for side in deep), depth=10))


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


STORED_OTHERWISE = {
    "padded rows": lambda array: np.pad(array, [(0, 0), (2, 2), (3, 5)])[:, 2:-2, 3:-5],
    "bottom up": lambda array: array[:, ::-1].copy()[:, ::-1],
    "every other column": lambda array: np.repeat(array, 2, axis=2)[:, :, ::2],
    "by columns": np.asfortranarray,
    "big-endian": lambda array: array.astype(">u2"),
    "unaligned and read-only": lambda array: np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(
        array.shape
    ),
    "one channel": lambda array: array[..., np.newaxis],
    "DLPack": OnlyDlpack,
}


@pytest.mark.parametrize("store", STORED_OTHERWISE.values(), ids=STORED_OTHERWISE)
def test_any_strides(store, clips, same):
    sides = [side.reshape(5, 96, 128)[:, :95, :127].copy() for side in clips.samples("gray10le", np.uint16)]
    same(score(*map(store, sides), depth=10), score(*sides, depth=10))


def test_a_smaller_encode_is_scaled_only_when_asked(clips):
    ref, dist = clips.rgb()
    with pytest.raises(ValueError, match='128x96.*64x48.*size="same" forbids'):
        score(ref, dist[:, ::2, ::2])
    assert (
        0 < score(ref, dist[:, ::2, ::2], size="reference").pooled["vmaf"].mean < score(ref, dist).pooled["vmaf"].mean
    )


def test_maps_show_a_patch_and_pool_to_their_metric(clips):
    ref = np.stack([y for y, _, _ in clips.planes()[0]])
    dist = ref.copy()
    dist[:, 32:48, 80:96] ^= 16
    results = score(ref, dist, model=None, features="psnr=enable_mse=true", maps="psnr")
    assert results.maps["psnr"].shape == (5, 6, 8)
    assert np.argwhere(results.maps["psnr"][0]).tolist() == [[2, 5]]
    assert results.maps["psnr"].mean(axis=(1, 2)) == pytest.approx(results["mse_y"])


def test_the_rate_and_the_colour_reach_the_metrics_that_need_them(clips, same):
    ref, dist = clips.planes("yuv420p10le", np.uint16)
    options = {"model": None, "features": ["xpsnr", "cvvdp", "delta_e_itp"]}
    flags = ["--color_trc_ref=pq", "--color_trc_dist=pq"]
    files = score_files(*clips.converted("yuv420p10le", "y4m"), flags=flags, **options)
    same(score(ref, dist, depth=10, colour="pq", fps=25, **options), files)
    with pytest.raises(ValueError, match="needs the frame rate"):
        score(ref, dist, depth=10, **options)


def test_results_go_into_pandas(clips):
    results = score(*clips.planes(), subsample=2)
    table = results.to_pandas()
    assert table.index.tolist() == [0, 2, 4] and table["vmaf"].mean() == results.pooled["vmaf"].mean


def test_a_scorer_streams_from_reused_arrays_and_outlasts_a_bad_frame(clips):
    ref, dist = clips.rgb()
    expected = score(ref, dist)
    pair = np.empty((2, *ref[0].shape), np.uint8)
    with vmafcompare.Scorer() as scorer:
        for number in range(5):
            pair[:] = ref[number], dist[number]
            scorer.push(*pair)
            pair[:] = 0
            assert [(of.frame, of["vmaf"]) for of in scorer.ready(wait=True)] == list(enumerate(expected["vmaf"]))[
                :number
            ][-1:]
            with pytest.raises(TypeError, match=f"dist's frame {number + 1} has the dtype float64"):
                scorer.push(ref[0], dist[0] / 255)
        results = scorer.finish()
        with pytest.raises(ValueError, match="has finished"):
            scorer.push(*pair)
    assert (results.frames.tolist(), results.pooled) == ([4], expected.pooled)


def test_an_iterator_that_ends_early_is_scored_as_far_as_it_goes(clips):
    ref, dist = clips.rgb()
    with pytest.warns(vmafcompare.ScoreWarning, match="dist ended after 3 frames") as caught:
        assert len(score(ref, iter(dist[:3])).frames) == 3
    assert caught[0].filename == __file__


GREY = np.zeros((48, 64), np.uint8)


@pytest.mark.parametrize(
    ("video", "options", "kind", "message"),
    [
        (GREY.astype(np.float32), {}, TypeError, "ref's frame 0 has the dtype float32"),
        (GREY.astype(np.uint16), {}, ValueError, "depth=10"),
        (GREY + np.uint16(1024), {"depth": 10}, ValueError, "a sample of 1024"),
        ((GREY + np.uint16(1), np.zeros((24, 32, 2), np.uint16)), {"depth": 10}, ValueError, "at the top"),
        (np.zeros((3, 48, 64), np.uint8), {}, ValueError, r"\(3, 48, 64\), which may be one colour frame or 3 grey"),
        (np.zeros((2, 48, 64, 5), np.uint8), {}, ValueError, r"shape \(2, 48, 64, 5\)"),
        (np.zeros(64, np.uint8), {}, ValueError, r"shape \(64,\)"),
        (GREY[:0], {}, ValueError, "is empty"),
        (GREY[:8, :8], {}, ValueError, "too small"),
        (np.ma.array(GREY), {}, TypeError, "masked"),
        ((GREY, GREY[:20], GREY[:20]), {}, ValueError, r"two planes of \(24, 32\)"),
        ((GREY, GREY), {}, ValueError, "several frames go in a list"),
        ([], {}, ValueError, "no frames"),
        ([None], {}, TypeError, "NoneType"),
        ("ref.mp4", {}, TypeError, "score_files takes paths"),
        (GREY, {"model": "vmaf_v9"}, ValueError, "vmaf_v9"),
        (GREY, {"features": "psnr=colour=red"}, ValueError, "colour"),
        (GREY, {"feature": "psnr"}, TypeError, "no option 'feature'"),
        (GREY, {"subsample": 0}, ValueError, "subsample"),
        (GREY, {"backend": "cuda"}, ValueError, "auto, vulkan or cpu"),
        (GREY, {"device": "no such card"}, vmafcompare.ScoringError, "no such card"),
    ],
)
def test_mistakes_are_named(video, options, kind, message):
    with pytest.raises(kind, match=message):
        score(video, video, **options)


def test_lengths_that_differ_are_refused_at_once():
    with pytest.raises(ValueError, match="ref has 2 frames, and dist has 1"):
        score([GREY, GREY], [GREY])
