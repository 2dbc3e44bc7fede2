"""The C programs beside this file, under the address, leak and undefined-behaviour sanitizers."""

import csv
import json
import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

HERE = Path(__file__).parent
OUR_HEADERS = HERE.parent / "include"
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
CONTRACT = re.findall(r"^    TEST\((\w+)\)", (HERE / "contract.c").read_text(), re.MULTILINE)
BACKENDS = ["cpu", pytest.param("vulkan", marks=pytest.mark.needs("gpu"))]


@pytest.fixture(scope="module")
def our_folder(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ours")
    (folder / "libvmaf.so.3").symlink_to(built / "libvmaf_dropin.so")
    return folder


def compiled(source, headers, libraries, output, flags=()):
    warnings = ["-Wall", "-Wextra", "-Werror"]
    link = [f"-L{libraries}", "-l:libvmaf.so.3", "-lm", "-pthread", "-ldl"]
    subprocess.run(["cc", "-g", *warnings, *flags, f"-I{headers}", source, "-o", output, *link], check=True)
    return output


def run(words, libraries, **variables):
    search_path = f"{libraries}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")
    environment = {**os.environ, "LD_LIBRARY_PATH": search_path, **variables}
    ran = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=300)
    assert ran.returncode == 0, ran.stderr
    return ran


def on(backend):
    # A GPU's driver maps memory where the sanitizer keeps a gap, and frees little.
    return {
        "VMAFCOMPARE_BACKEND": backend,
        "ASAN_OPTIONS": "" if backend == "cpu" else "protect_shadow_gap=0:detect_leaks=0",
    }


@pytest.fixture(scope="module")
def contract(our_folder):
    return compiled(HERE / "contract.c", OUR_HEADERS, our_folder, our_folder / "contract", SANITIZERS)


@pytest.fixture(scope="module")
def real_transcript(callers, our_folder):
    program = compiled(HERE / "transcript.c", callers / "include", callers / "lib", our_folder / "real")
    return run(["env", "-C", our_folder, program], callers / "lib").stdout


def test_exactly_libvmafs_functions_are_exported(built, callers):
    def declared(folder):
        text = "".join(header.read_text() for header in (folder / "libvmaf").iterdir())
        return set(re.findall(r"^(?:int |void |const char \*)(vmaf_\w+)\(", text, re.MULTILINE))

    symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", built / "libvmaf_dropin.so"], text=True)
    exported = set(symbols.split())
    for_cuda = {name for name in exported if name.startswith("vmaf_cuda_")}
    assert exported == declared(OUR_HEADERS)
    assert exported - for_cuda == declared(callers / "include")
    assert (len(exported), len(for_cuda)) == (33, 4)
    assert not re.search(
        "libgst|libglib|libav", subprocess.check_output(["ldd", built / "libvmaf_dropin.so"], text=True)
    )


@pytest.mark.parametrize("backend", [*BACKENDS, pytest.param("software", marks=pytest.mark.needs("software-vulkan"))])
def test_a_program_built_against_libvmaf_gets_its_answers(backend, real_transcript, callers, our_folder):
    program = compiled(HERE / "transcript.c", callers / "include", callers / "lib", "./program", SANITIZERS)
    variables = {**on("vulkan"), "VMAFCOMPARE_DEVICE": "cpu"} if backend == "software" else on(backend)
    ran = run([program], our_folder, **variables)
    assert 'vmafcompare: warning: an option is ignored: psnr has no option "no_such_option"' in ran.stderr
    assert ran.stdout.splitlines() == real_transcript.splitlines()


def test_our_headers_build_a_program_for_the_real_library(real_transcript, callers):
    program = compiled(HERE / "transcript.c", OUR_HEADERS, callers / "lib", "./program")
    assert run([program], callers / "lib").stdout == real_transcript
    subprocess.run(["c++", "-fsyntax-only", "-xc++", OUR_HEADERS / "libvmaf/libvmaf_cuda.h"], check=True)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", CONTRACT)
def test_contract(name, backend, contract, our_folder):
    assert "panicked" not in run([contract, name], our_folder, **on(backend)).stderr


def test_logs_with_awkward_names_and_missing_scores_parse(contract, our_folder):
    run([contract, "names_stay_text_in_logs"], our_folder, **on("cpu"))
    name = '=a "b" <c>,\n'
    frames = json.loads(Path("log.json").read_text())["frames"]
    assert [frame["metrics"] for frame in frames] == [{name: 1.5}, {"plain": None}]
    assert [frame.get("plain") for frame in ElementTree.parse("log.xml").iter("frame")] == [None, "inf"]
    with open("log.csv", newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [["Frame", f"'{name}", "plain", ""], ["3", "1.500000", "", ""], ["4", "", "inf", ""]]


@pytest.mark.needs("cuda")
@pytest.mark.parametrize("backend", ["vulkan", "cpu"])
def test_cuda_pictures_score_as_the_hosts(backend, our_folder):
    program = compiled(HERE / "cuda.c", OUR_HEADERS, our_folder, "./program")
    assert run([program], our_folder, VMAFCOMPARE_BACKEND=backend).stderr == ""


def test_the_manuals_program_prints_a_score(our_folder):
    page = (HERE.parents[2] / "docs/libvmaf.md").read_text()
    Path("example.c").write_text(re.search("```c\n(.*?)```", page, re.DOTALL)[1])
    program = compiled("example.c", OUR_HEADERS, our_folder, "./program", SANITIZERS)
    assert 20 < float(run([program], our_folder, **on("cpu")).stdout) < 100
