"""Programs that we did not write, with the real library and with ours."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

GREETING = "vmafcompare: scoring on "
NUMBER = re.compile(r"(-?\d+\.\d{6,})")
needs_ffmpeg = pytest.mark.needs("debian-kits")


def run(words, status=0, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    ran = subprocess.run(words, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)
    assert ran.returncode == status, ran.stderr
    return ran


def both_logs(words, with_ours):
    """The two runs and their logs, without the lines that tell the speed and the build."""
    for prefix in [], with_ours:
        ran = run([*prefix, *words])
        assert (GREETING in ran.stderr) == bool(prefix)
        yield ran, re.sub(r".*(fps|version).*", "", Path("log").read_text())
        Path("log").unlink()


@pytest.mark.parametrize(
    "flags",
    [
        "--json --feature psnr=enable_apsnr=true --feature cambi",
        "--xml -m version=vmaf_b_v0.6.3 --subsample 2",
        "--csv -m version=vmaf_v0.6.1neg:name=neg "
        "-m version=vmaf_v0.6.1:enable_transform:motion.motion_force_zero=true",
        "--sub --frame_skip_ref 1 --frame_cnt 3",
        "--json --no_prediction --feature psnr",
    ],
)
def test_libvmafs_command_writes_the_same_bytes(flags, callers, clips, with_ours):
    words = [callers / "bin/vmaf", "-r", clips[0], "-d", clips[1], "--cpumask", "255", "-o", "log", *flags.split()]
    (_, real), (_, ours) = both_logs(words, with_ours)
    assert NUMBER.search(real) and ours == real


@pytest.mark.parametrize(
    "flags", ["-m version=vmaf_v1.0.16_3d0h", "--feature float_ms_ssim --feature ciede --feature float_vif"]
)
def test_floating_point_scores_are_within_their_limit(flags, callers, clips, with_ours):
    words = [callers / "bin/vmaf", "-r", clips[0], "-d", clips[1], "--cpumask", "255", "--json", "-o", "log"]
    real, ours = (NUMBER.split(log) for _, log in both_logs([*words, *flags.split()], with_ours))
    assert ours[::2] == real[::2]
    assert list(map(float, ours[1::2])) == pytest.approx(list(map(float, real[1::2])), abs=5e-5)


def ffmpeg(folder, clips, options):
    return [folder / "ffmpeg", "-i", clips[1], "-i", clips[0], "-lavfi", f"libvmaf={options}", "-f", "null", "-"]


@needs_ffmpeg
@pytest.mark.parametrize(
    "options",
    [
        "log_fmt=json:feature=name=psnr",
        r"log_fmt=csv:pool=harmonic_mean:n_subsample=2:model='version=vmaf_v0.6.1\:name=a|version=vmaf_v0.6.1neg\:name=b'",
    ],
)
def test_ffmpeg_prints_and_writes_the_same(options, callers, clips, with_ours):
    runs = both_logs(ffmpeg(callers / "bin", clips, f"log_path=log:{options}"), with_ours)
    real, ours = ((re.findall("VMAF score: .*", ran.stderr), log) for ran, log in runs)
    assert real[0] and ours == real


@needs_ffmpeg
def test_ffmpeg_gains_our_features(callers, clips, built, with_ours):
    run([*with_ours, *ffmpeg(callers / "bin", clips, "feature=name=ssimulacra2:log_fmt=json:log_path=log")])
    run([built / "vmafcompare", *clips, "--feature", "ssimulacra2", "-o", "own.json"])
    filters, own = (json.loads(Path(log).read_text())["pooled_metrics"]["ssimulacra2"] for log in ["log", "own.json"])
    assert filters == pytest.approx(own, abs=1e-6)


@needs_ffmpeg
def test_ffmpeg_quality_metrics_reports_the_same(callers, clips, with_ours):
    words = [
        sys.executable,
        "-m",
        "ffmpeg_quality_metrics",
        clips[1],
        clips[0],
        "-m",
        "vmaf",
        "--vmaf-features",
        "psnr",
    ]
    path = f"{callers}/bin:{os.environ['PATH']}"
    real, ours = run(words, PATH=path), run([*with_ours, *words], PATH=path)
    assert len(json.loads(real.stdout)["vmaf"]) == 6
    assert json.loads(ours.stdout) == json.loads(real.stdout) and "vmafcompare" not in ours.stderr
    # Only our library has this feature.
    assert "ssimulacra2" in run([*with_ours, *words, "ssimulacra2"], PATH=path).stdout


@needs_ffmpeg
def test_an_ffmpeg_with_libvmaf_inside_is_named(callers, clips, with_ours):
    direct = run([*with_ours, *ffmpeg(callers / "static", clips, "n_threads=1")], status=1)
    assert "has libvmaf linked statically" in direct.stderr and "VMAF score" not in direct.stderr
    indirect = run([*with_ours, "/bin/sh", "-c", "exit 7"], status=7, PATH=callers / "static")
    assert "warning: sh gains nothing if it runs ffmpeg: ffmpeg has libvmaf linked statically" in indirect.stderr


def test_another_program_with_libvmaf_inside_is_named(callers, clips, with_ours):
    words = ["-r", clips[0], "-d", clips[1], "--frame_cnt", "1"]
    static, shared = (run([*with_ours, callers / folder / "vmaf", *words]).stderr for folder in ("static", "bin"))
    assert "warning: vmaf has libvmaf linked statically" in static and GREETING not in static
    assert "warning" not in shared and GREETING in shared


def test_an_ffmpeg_without_libvmaf_is_named(with_ours):
    Path("ffmpeg").write_text("#!/bin/sh\necho ' ... vmafmotion  V->V  Calculate the VMAF Motion score.'\n")
    Path("ffmpeg").chmod(0o755)
    assert "./ffmpeg was built without libvmaf" in run([*with_ours, "./ffmpeg", "-version"], status=1).stderr
    assert "cannot run ./nothing" in run([*with_ours, "./nothing"], status=1).stderr


def test_the_programs_words_and_the_choice_of_device_are_passed_on(built, callers, clips):
    command = built / "vmafcompare"
    words = ["a b", "$HOME", "--help", "-h"]
    assert run([command, "exec", "--", "printf", "%s\\n", *words]).stdout.splitlines() == words
    vmaf = [callers / "bin/vmaf", "-r", clips[0], "-d", clips[1], "--threads", "3"]
    assert re.search(GREETING + "CPU .* 3 threads", run([command, "exec", "--backend", "cpu", *vmaf]).stderr)
    assert "no such card" in run([command, "exec", "--device", "no such card", *vmaf], status=255).stderr


@needs_ffmpeg
def test_an_hdr_model_and_xpsnr_score_in_ffmpeg_as_in_the_command(built, callers, clips):
    command = built / "vmafcompare"
    model = json.loads(Path(os.environ["VMAF_MODEL_PATH"], "vmaf_v1.0.16_3d0h.json").read_text())
    colour = {"range": "limited", "primaries": "bt2020", "trc": "smpte2084", "matrix": "ictcp"}
    model["model_dict"]["conversion_target"] = {"colorspace": colour, "pixel_format": "420", "bit_depth": 16}
    Path("hdr.json").write_text(json.dumps(model))
    tags = {**colour, "matrix": "bt2020nc"}
    flags = [f"--color_{part}_{side}={name}" for part, name in tags.items() for side in ("ref", "dist")]
    run([command, *clips, *flags, "-m", "hdr.json", "--feature", "xpsnr", "-o", "own.json"])
    options = r"model=path=hdr.json:feature=name=xpsnr\\:fps=25:log_fmt=json:log_path=theirs.json"
    words = [callers / "bin/ffmpeg", "-i", clips[1], "-i", clips[0], "-lavfi", f"libvmaf={options}", "-f", "null", "-"]
    run([command, "exec", "--colour", "pq", "--", *words])
    own, theirs = (json.loads(Path(name).read_text())["pooled_metrics"] for name in ("own.json", "theirs.json"))
    for key in "vmaf", "xpsnr_y":
        assert theirs[key]["mean"] == pytest.approx(own[key]["mean"], abs=1e-6)
    untagged = subprocess.run([command, "exec", "--", *words], capture_output=True, text=True)
    assert untagged.returncode != 0 and "set VMAFCOMPARE_COLOUR" in untagged.stderr


def test_a_command_without_the_library_says_how_to_get_it(built):
    Path("bin").mkdir()
    shutil.copy(built / "vmafcompare", "bin")
    words = ["bin/vmafcompare", "exec", "--", "true"]
    assert "our libvmaf is not installed" in run(words, status=1).stderr
    run(words, VMAFCOMPARE_LIBVMAF=built / "libvmaf_dropin.so")
