from typing import TypeAlias, TypedDict, final

from ._frames import Picture
from ._scorer import _Settings

VERSION: str

_Map: TypeAlias = tuple[str, int, list[float]]
_Scored: TypeAlias = tuple[int, list[float], list[_Map]]

class _FinalScores(TypedDict):
    pooled: list[list[float]]
    aggregates: list[tuple[str, float]]
    warnings: list[str]
    device: str
    host_copies: int

@final
class CudaArray:
    def __new__(cls, array: object) -> CudaArray: ...
    @staticmethod
    def is_cuda(device_type: int) -> bool: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> str: ...
    def __getitem__(self, index: int, /) -> CudaArray: ...

@final
class Scorer:
    def __new__(cls, settings: _Settings) -> Scorer: ...
    def push(self, reference: Picture, distorted: Picture) -> None: ...
    def take(self, wait: bool) -> tuple[list[str], list[_Scored]]: ...
    def finish(self) -> _FinalScores: ...
    def close(self) -> None: ...
