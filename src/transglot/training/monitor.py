"""What a run reports: a line of JSON and TensorBoard scalars for each step, and a progress bar."""

from collections.abc import Callable, Mapping
from pathlib import Path

import msgspec
from rich.progress import Progress
from torch.utils.tensorboard import SummaryWriter

from transglot.files import write_atomically

METRICS_FILE = "metrics.jsonl"


class _Line(msgspec.Struct):
    step: int


class Monitor:
    def __init__(self, run: Path, step: int, total: int, bars: Progress, say: Callable[[str], None]) -> None:
        """Forgets what a killed run reported after `step`, where its checkpoint was."""
        path = run / METRICS_FILE
        lines = path.read_bytes().splitlines(keepends=True) if path.exists() else []
        kept = [s for s in lines if s.endswith(b"\n") and msgspec.json.decode(s, type=_Line).step <= step]
        write_atomically(path, b"".join(kept))
        self._file = path.open("ab", buffering=0)
        self._board = SummaryWriter(run / "tensorboard", purge_step=step + 1)
        self._bars, self._say = bars, say
        self._bar = bars.add_task("", total=total, completed=step)

    def trained(self, step: int, stage: str, values: Mapping[str, float]) -> None:
        self._record(step, stage, "train", values)
        self._bars.update(self._bar, completed=step, description=f"{stage}, loss {values['loss']:.3f}")

    def validated(self, step: int, stage: str, values: Mapping[str, float]) -> None:
        self._record(step, stage, "validation", values)
        self._say(
            f"step {step} ({stage}): " + ", ".join(f"{name} {value:.3f}" for name, value in values.items())
        )

    def _record(self, step: int, stage: str, kind: str, values: Mapping[str, float]) -> None:
        self._file.write(msgspec.json.encode({"step": step, "stage": stage, kind: values}) + b"\n")
        for name, value in values.items():
            self._board.add_scalar(f"{kind}/{name}", value, step)

    def close(self) -> None:
        self._file.close()
        self._board.close()
