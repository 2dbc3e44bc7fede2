"""A real Ray cluster of one node."""

import json
import os
import signal
import threading
import time
from pathlib import Path

import pytest
from vmafcompare import ScoreWarning, ScoringError, score_files

OPTIONS = {"features": "psnr=enable_apsnr=true", "backend": "cpu"}


@pytest.fixture(scope="module")
def new_pool():
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray
    from vmafcompare.ray import Pool

    ray.init(
        address="local",
        num_cpus=2,
        num_gpus=0,
        include_dashboard=False,
        object_store_memory=100 << 20,
        log_to_driver=False,
    )
    yield Pool
    ray.shutdown()


@pytest.fixture
def pool(new_pool):
    with new_pool(2, **OPTIONS) as pool:
        yield pool


def parent_of(process):
    return int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])


def is_ours(process):
    while process not in (0, os.getpid()):
        process = parent_of(process)
    return process != 0


def workers(reading=None):
    """The `vmafcompare worker` processes under this one, or those of them that have a file open."""
    found = set()
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if (folder / "cmdline").read_bytes().endswith(b"vmafcompare\0worker\0") and is_ours(int(folder.name)):
                if reading is None or reading in (link.readlink() for link in (folder / "fd").iterdir()):
                    found.add(int(folder.name))
        except OSError:
            continue
    return found


def stable_part(path):
    log = json.loads(path.read_text())
    return log["frames"], log["pooled_metrics"], log["aggregate_metrics"], log["vmafcompare"]["percentiles"]


def test_titles_keep_their_order_and_fail_alone_on_workers_that_stay(pool, clips, same):
    ref, dist = clips.pair()
    first, missing, last = pool.score_titles([(ref, dist), (ref, "nowhere.mp4"), (dist, ref)])
    same(first, score_files(ref, dist, **OPTIONS))
    same(last, score_files(dist, ref, **OPTIONS))
    assert isinstance(missing, ScoringError) and "nowhere.mp4" in str(missing)
    before = workers()
    same(pool.score_title(ref, dist, chunk_frames=7), first)
    assert len(before) == 2 and workers() == before


@pytest.mark.parametrize("victim", ["actor", "command"])
def test_a_worker_that_is_killed_in_a_chunk_changes_nothing(victim, pool, clips, tmp_path):
    ref, dist = (clips.make(f"-stream_loop 39 -i {name}.mp4 -c copy long-{name}.mp4") for name in ("ref", "dis"))
    score_files(ref, dist, log=tmp_path / "single.json", **OPTIONS)
    killed, is_over = [], threading.Event()

    def kill():
        while not killed and not is_over.is_set():
            for worker in workers(reading=dist):
                # A worker that is only measuring the title has no threads to score with.
                if len(list(Path(f"/proc/{worker}/task").iterdir())) > 6 and not killed:
                    killed.append(worker)
                    os.kill(parent_of(worker) if victim == "actor" else worker, signal.SIGKILL)
            time.sleep(0.002)

    killer = threading.Thread(target=kill)
    killer.start()
    try:
        pool.score_title(ref, dist, chunk_frames=600, log=tmp_path / "merged.json")
    finally:
        is_over.set()
        killer.join()
    assert killed and killed[0] not in workers()
    assert stable_part(tmp_path / "merged.json") == stable_part(tmp_path / "single.json")


@pytest.mark.filterwarnings("ignore::vmafcompare.ScoreWarning")
def test_a_title_may_have_fewer_pairs_than_its_files_have_frames(new_pool, clips, same):
    options = {**OPTIONS, "subsample": 3, "flags": ["--offset=-1s"]}
    with new_pool(**options) as pool:
        results = pool.score_title(*clips.pair(), chunk_frames=10)
    assert len(results.frames) == 12
    same(results, score_files(*clips.pair(), **options))


def test_a_title_that_cannot_be_divided_is_scored_whole(new_pool, clips):
    with new_pool(flags=["--pairing", "content"]) as pool, pytest.warns(ScoreWarning, match="pairing by content needs"):
        assert len(pool.score_title(*clips.pair(), chunk_frames=10).frames) == 60


@pytest.mark.parametrize("fault", [3, 40, 53])
def test_a_damaged_title_is_an_error_that_has_the_scores_so_far(fault, pool, clips, same, tmp_path):
    ref, dist = clips.converted("yuv420p", "y4m", frames=60)
    header, *frames = dist.read_bytes().split(b"FRAME\n")
    lines = [b"BROKE\n" if number == fault else b"FRAME\n" for number in range(len(frames))]
    damaged = tmp_path / "damaged.y4m"
    damaged.write_bytes(header + b"".join(line + frame for line, frame in zip(lines, frames, strict=True)))
    with pytest.raises(ScoringError, match="damaged.y4m") as in_chunks:
        pool.score_title(ref, damaged, chunk_frames=10)
    with pytest.raises(ScoringError) as whole:
        score_files(ref, damaged, **OPTIONS)
    assert in_chunks.value.results.frames.tolist() == list(range(fault))
    same(in_chunks.value.results, whole.value.results)
