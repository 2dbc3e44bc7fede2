"""Prints what a metric's oracle gives for one clip. tests/tests/parity/recorded runs it, with the request as JSON."""

import json
import math
import re
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Request = dict[str, Any]
Values = dict[str, Any]

SDR_WHITE = 100
BUTTERAUGLI_PEER = Path(__file__).with_name("butteraugli")


def option(request: Request, name: str, default: str) -> str:
    found = re.search(f"[=:]{name}=([^:]+)", request["feature"])
    return found[1] if found else default


def planes(request: Request, side: int) -> list[Floats]:
    """Each component, by frame, row and column."""
    samples = np.fromfile(request["files"][side], "<u2" if request["depth"] > 8 else "u1").astype(float)
    counts = [width * height for width, height in request["planes"]]
    parts = np.split(samples.reshape(-1, sum(counts)), np.cumsum(counts)[:-1], axis=1)
    return [part.reshape(-1, height, width) for part, (width, height) in zip(parts, request["planes"], strict=True)]


def doubled(chroma: Floats, axis: int, length: int, *, is_bilinear: bool) -> Floats:
    """An odd picture's last chroma is not used."""
    if chroma.shape[axis] == length:
        return chroma
    pixels = np.arange(length)
    near, far = (
        np.take(chroma, np.clip(at, 0, length // 2 - 1), axis) for at in (pixels // 2, pixels // 2 + pixels % 2 * 2 - 1)
    )
    return 0.75 * near + 0.25 * far if is_bilinear else near


def signals(request: Request, side: int, *, is_bilinear: bool = False) -> Floats:
    """The red, green and blue signals, from 0 to 1."""
    import colour

    luma, *chroma = planes(request, side)
    for axis in (1, 2):
        chroma = [doubled(plane, axis, luma.shape[axis], is_bilinear=is_bilinear) for plane in chroma]
    weights = colour.WEIGHTS_YCBCR["ITU-R BT.709" if request["colour"] == "bt709" else "ITU-R BT.2020"]
    rgb = colour.YCbCr_to_RGB(np.stack([luma, *chroma], -1), weights, request["depth"], in_legal=True, in_int=True)
    clipped: Floats = np.clip(rgb, 0, 1)
    return clipped


def light(request: Request, side: int, primaries: str, white: float = SDR_WHITE) -> Floats:
    """In cd/m², with the primaries of this standard."""
    import colour

    rgb = signals(request, side)
    if request["colour"] == "bt709":
        own, rgb = "ITU-R BT.709", colour.models.eotf_BT1886(rgb) * white
    else:
        curve = colour.models.eotf_BT2100_PQ if request["colour"] == "pq" else colour.models.eotf_BT2100_HLG
        own, rgb = "ITU-R BT.2020", curve(rgb)
    converted: Floats = colour.RGB_to_RGB(rgb, own, primaries)
    return converted


def xpsnr(request: Request) -> Values:
    (width, height), *chroma = request["planes"]
    layout = (
        "gray"
        if not chroma
        else "yuv444p"
        if chroma[0][0] == width
        else "yuv422p"
        if chroma[0][1] == height
        else "yuv420p"
    )
    layout += f"{request['depth']}le" if request["depth"] > 8 else ""
    source = f"-f rawvideo -pix_fmt {layout} -s {width}x{height} -framerate {request['rate']} -i".split()
    command = [
        "ffmpeg",
        *source,
        request["files"][0],
        *source,
        request["files"][1],
        "-lavfi",
        "xpsnr=-",
        "-f",
        "null",
        "-",
    ]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    # The last line has the pooled values.
    lines = [line for line in (ran.stdout + ran.stderr).splitlines() if line.startswith(("n:", "[Parsed_xpsnr"))]
    rows = [dict(re.findall(r"([yuv]): +(-?[\d.]+|inf)", line)) for line in lines]
    return {
        "oracle": " ".join(ran.stderr.split()[:3]),
        "frames": {f"xpsnr_{plane}": [float(row[plane]) for row in rows[:-1]] for plane in rows[0]},
        "pooled": {f"xpsnr_{plane}": float(value) for plane, value in rows[-1].items()},
    }


def butteraugli(request: Request) -> Values:
    white = float(option(request, "intensity_target", "80"))
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/{side}" for side in (0, 1)]
        for side, file in enumerate(files):
            (light(request, side, "ITU-R BT.709", white) / white).astype("<f4").tofile(file)
        arguments = [*files, *map(str, request["planes"][0]), str(white)]
        command = ["cargo", "run", "--quiet", "--release", "--", *arguments]
        printed = subprocess.run(command, cwd=BUTTERAUGLI_PEER, stdout=subprocess.PIPE, text=True, check=True).stdout
    greatest, norms = zip(*(map(float, line.split()) for line in printed.splitlines()), strict=True)
    return {
        "oracle": "the butteraugli crate 0.9.3",
        "frames": {"butteraugli_max": greatest, "butteraugli_3norm": norms},
    }


def cvvdp(request: Request) -> Values:
    import pycvvdp
    import torch

    usual = "standard_4k" if request["colour"] == "bt709" else f"standard_hdr_{request['colour']}"
    metric = pycvvdp.cvvdp(display_name=option(request, "display", usual), quiet=True, device=torch.device("cpu"))
    reference, distorted = (signals(request, side, is_bilinear=True).astype("f4") for side in (0, 1))
    pooled, details = metric.predict(distorted, reference, dim_order="FHWC", frames_per_second=request["rate"])
    # A frame's value is that of a clip which has only such frames.
    parts = torch.as_tensor(details["Q_per_ch"]).split(1, dim=2)
    frames = [metric.do_pooling_and_jods(part.repeat(1, 1, min(len(parts), 2), 1)).item() for part in parts]
    return {"oracle": f"cvvdp {version('cvvdp')}", "frames": {"cvvdp": frames}, "pooled": {"cvvdp": pooled.item()}}


def delta_e_itp(request: Request) -> Values:
    import colour

    reference, distorted = (colour.RGB_to_ICtCp(light(request, side, "ITU-R BT.2020")) for side in (0, 1))
    means = colour.difference.delta_E_ITP(reference, distorted).mean(axis=(1, 2))
    return {"oracle": f"colour-science {version('colour-science')}", "frames": {"delta_e_itp": means.tolist()}}


def pu21_psnr(request: Request) -> Values:
    import colour
    from pycvvdp.utils import PU

    luminance = colour.RGB_COLOURSPACES["ITU-R BT.709"].matrix_RGB_to_XYZ[1]
    encode = PU()._encode_direct
    reference, distorted = (encode(light(request, side, "ITU-R BT.709") @ luminance) for side in (0, 1))
    with np.errstate(divide="ignore"):
        values = 10 * np.log10(encode(np.array(SDR_WHITE)) ** 2 / ((reference - distorted) ** 2).mean(axis=(1, 2)))
    return {"oracle": f"the PU21 of cvvdp {version('cvvdp')}", "frames": {"pu21_psnr": values.tolist()}}


def main() -> None:
    request = json.loads(sys.argv[1])
    oracles = {oracle.__name__: oracle for oracle in (xpsnr, butteraugli, cvvdp, delta_e_itp, pu21_psnr)}
    values = oracles[request["feature"].split("=")[0]](request)
    for key, column in values["frames"].items():
        values["frames"][key] = [float(f"{value:.9g}") if math.isfinite(value) else None for value in column]
    print(json.dumps(values))


if __name__ == "__main__":
    main()
