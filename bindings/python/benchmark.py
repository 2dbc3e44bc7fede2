"""What a chunk costs beyond its frames: on one actor's worker and, with --ray, on a local cluster of one actor."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial

from vmafcompare._worker import Worker


def seconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def report(label: str, score_in_chunks: Callable[[int], object], pairs: int, chunks: int) -> None:
    whole, divided = (seconds(partial(score_in_chunks, -(-pairs // count))) for count in (1, chunks))
    print(f"{label}: {pairs} pairs whole in {whole:.2f} s, and as {chunks} chunks in {divided:.2f} s")
    print(f"  {1000 * (divided - whole) / (chunks - 1):.0f} ms for each further chunk")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs=2, help="the reference and its encode")
    parser.add_argument("--chunks", type=int, default=6)
    parser.add_argument("--ray", action="store_true")
    arguments = parser.parse_args()
    worker = Worker()
    pairs = worker.ask(arguments.files, measure=True)["pairs"]
    if not pairs:
        raise SystemExit("these files cannot be divided")
    logs: list[str] = []

    def on_worker(length: int) -> None:
        logs.clear()
        for start in range(0, pairs, length):
            reply = worker.ask([f"--start={start}", f"--frames={length}", *arguments.files])
            if reply["problem"] or not reply["log"]:
                raise SystemExit(reply["problem"])
            logs.append(reply["log"])

    report("one worker", on_worker, pairs, arguments.chunks)
    print(f"  merging them takes {seconds(partial(worker.merge, logs)):.3f} s")
    if arguments.ray:
        from vmafcompare.ray import Pool

        with Pool(1) as pool:
            report(
                "Ray", lambda length: pool.score_title(*arguments.files, chunk_frames=length), pairs, arguments.chunks
            )


if __name__ == "__main__":
    main()
