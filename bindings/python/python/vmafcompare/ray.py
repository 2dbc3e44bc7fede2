"""Scoring files on a Ray cluster. Ray places the actors, and gives a lost job to one again."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self, Unpack

try:
    import ray
    from ray.exceptions import RayError
    from ray.util import ActorPool
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError("this needs Ray: pip install 'vmafcompare[ray]'", name="ray") from missing

from ._files import FileOptions, flags_of, located
from ._options import Name, at_least
from ._results import Results, ScoreWarning, ScoringError, failure, from_log, warn_of
from ._worker import Reply, Worker, WorkerLost

__all__ = ["Pool"]

#: How often Ray runs a job again whose actor or command has died.
RETRIES = 3


class Pool:
    """Actors that each keep a device open, and score with the options of `score_files`.

    There is one for each GPU of the cluster or, if it has none, for each node. `actors` sets another number, and
    `actor_options` are Ray's, such as {"num_gpus": 0.5}. Every node needs the command, and the files at the same paths.
    """

    def __init__(
        self,
        actors: int | None = None,
        actor_options: Mapping[str, Any] | None = None,
        **options: Unpack[FileOptions],
    ) -> None:
        self._flags = flags_of(options)
        if not ray.is_initialized():
            ray.init()
        count, resources = _default_actors()
        count = count if actors is None else at_least(1, actors, "actors")
        if "num_cpus" in resources:
            resources["num_cpus"] = max(1, resources["num_cpus"] // count)
        actor = ray.remote(Worker).options(**{"max_restarts": -1, **resources, **(actor_options or {})})
        self._actors: list[Any] = [actor.remote() for _ in range(count)]

    def score_titles(self, titles: Iterable[tuple[Name, Name]]) -> list[Results | ScoringError]:
        """Scores each (ref, dist) on one actor. A title that fails has its error in the place of its results."""
        outcomes: list[Results | ScoringError] = []
        for reply in self._ask([[located(ref), located(dist)] for ref, dist in titles]):
            try:
                outcomes.append(warn_of(from_log(_log_of(reply))))
            except ScoringError as error:
                outcomes.append(error)
        return outcomes

    def score_title(self, ref: Name, dist: Name, *, chunk_frames: int = 6000, log: Name | None = None) -> Results:
        """Scores one title in chunks, with a single run's results to the bit. `log` is a path for its JSON log."""
        files = [located(ref), located(dist)]
        at_least(1, chunk_frames, "chunk_frames")
        [measured] = self._ask([files], measure=True)
        if measured["pairs"] and measured["step"]:
            step = measured["step"]
            logs = self._score_chunks(files, range(0, measured["pairs"], -(-chunk_frames // step) * step))
        else:
            logs = [_log_of(*self._ask([files]))]
            warnings.warn(f"one actor scored the whole title, because {measured['problem']}", ScoreWarning, 2)
        text = self._merged(logs)
        if log is not None:
            Path(log).write_text(text, "utf-8")
        return warn_of(from_log(text))

    def _score_chunks(self, files: list[str], starts: range) -> list[str]:
        def words(start: int, is_last: bool) -> list[str]:
            return [f"--start={start}", *([] if is_last else [f"--frames={starts.step}"]), *files]

        replies = self._ask([words(start, start == starts[-1]) for start in starts])
        short = next(number for number, of in enumerate(replies) if not of["is_full"] or of["problem"])
        if short < len(replies) - 1 or replies[short]["problem"] and short > 0:
            # A file may have fewer frames than it states, and only a chunk that runs to its end closes a title.
            last = max(short - 1, 0)
            replies[last:] = self._ask([words(starts[last], True)])
        if problem := replies[-1]["problem"]:
            logs = [log for reply in replies if (log := _as_chunk(reply["log"]))]
            raise failure(problem, self._merged(logs) if logs else None)
        return [_log_of(reply) for reply in replies]

    def _merged(self, logs: list[str]) -> str:
        return logs[0] if len(logs) == 1 else ray.get(_retried(self._actors[0].merge).remote(logs))

    def _ask(self, jobs: list[list[str]], measure: bool = False) -> list[Reply]:
        if not self._actors:
            raise ValueError("the pool is closed")
        pool = ActorPool(self._actors)
        for words in jobs:
            pool.submit(lambda actor, words: _retried(actor.ask).remote(words, measure), [*self._flags, *words])
        return [_next_reply(pool) for _ in jobs]

    def close(self) -> None:
        """Ends the actors, which frees their GPUs."""
        while self._actors:
            ray.kill(self._actors.pop())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _default_actors() -> tuple[int, dict[str, int]]:
    """How many there are, and either what each takes of the GPUs or what all take of the CPUs."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    if gpus := int(sum(node.get("GPU", 0) for node in nodes)):
        return gpus, {"num_gpus": 1}
    cores = [int(node["CPU"]) for node in nodes if node.get("CPU")] or [1]
    return len(cores), {"num_cpus": min(cores) * len(cores)}


def _retried(method: Any) -> Any:  # noqa: ANN401
    return method.options(max_task_retries=RETRIES, retry_exceptions=[WorkerLost])


def _next_reply(pool: ActorPool) -> Reply:
    try:
        reply: Reply = pool.get_next()
    except RayError as error:
        problem = str(getattr(error, "cause", None) or error)
        return Reply(problem=problem, pairs=None, step=None, log=None, is_full=False)
    return reply


def _as_chunk(log: str | None) -> str | None:
    """What a run has scored, in a log that `merge` takes even if the run failed. It is only for an error's results."""
    if not log or not (content := json.loads(log))["frames"]:
        return None
    content["vmafcompare"].update(reason="eos", complete=True)
    return json.dumps(content)


def _log_of(reply: Reply) -> str:
    if reply["problem"] or not reply["log"]:
        raise failure(reply["problem"] or "no log was written", reply["log"])
    return reply["log"]
