"""Records a program twice with no option: left in peace, and with troubles planted at random times."""

import json
import math
import random
import shutil
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

from programs import Program
from stage import PATIENCE_SECONDS, Failure, Stage

SECOND = 1_000_000_000
REFRESH = SECOND / 60  # Sizes are in frames of at least this length, since nobody sees a shorter one.
GAP_SECONDS = (0.4, 0.9)  # Between two troubles.
FEWEST_SWAPS_BETWEEN = 12
LONGEST_TROUBLE_MILLISECONDS = 700  # An accomplice does no more.


@dataclass(frozen=True)
class Recorder:
    stallscope: Path
    test_programs: Path  # The folder of the planter and its accomplice.
    folder: Path
    favoured: bool

    def record(self, name: str, program: Program, troubles: list[str], settings: dict[str, str],
               expected_seconds: float) -> list[int]:
        """Writes NAME.dat and NAME.truth.json, and gives the times of the swaps."""
        recording, truth = self.folder / f"{name}.dat", self.folder / f"{name}.truth.json"
        with Stage(self.favoured, with_group="quota" in troubles) as stage:
            for path, text in program.files.items():
                (stage.folder / path).parent.mkdir(exist_ok=True)
                (stage.folder / path).write_text(text)
            if program.on_wayland:
                stage.serve_wayland()
            else:
                stage.serve_x11()
            stage.prepare(troubles, self.test_programs / "accomplice")
            settings = {"LD_PRELOAD": str(self.test_programs / "libplanter.so"), "PLANTER_SWAP": program.swap,
                        "PLANTER_TRUTH": str(stage.folder / truth.name), **settings}
            command = [*stage.in_group(), "env", *(f"{key}={value}" for key, value in settings.items()),
                       *program.command]
            recorder = stage.start("record", [str(self.stallscope), "record", "-o", recording.name, "--", *command])
            try:
                status = recorder.wait(timeout=PATIENCE_SECONDS + 3 * expected_seconds)
            except subprocess.TimeoutExpired:
                status = -1
            if status != 0 or not (stage.folder / truth.name).exists():
                raise Failure(f"{name} was not recorded:\n{stage.output_of('record')[-2000:]}")
            for file in recording, truth:
                shutil.move(stage.folder / file.name, file)
        swaps: list[int] = json.loads(truth.read_text())["swaps_ns"]
        return swaps

    def record_both(self, program: Program, troubles: list[str], sizes: list[int], quiet_seconds: int,
                    seed: int) -> None:
        seconds = program.warm_up_seconds + quiet_seconds
        swaps = self.record(f"{program.name}-quiet", program, [], {"PLANTER_SECONDS": str(seconds)}, seconds)
        plan, last_swap = make_plan(program, troubles, sizes, swaps, random.Random(f"{seed} {program.name}"))
        self.record(program.name, program, troubles, {"PLANTER_PLAN": plan, "PLANTER_SWAPS": str(last_swap)},
                    program.warm_up_seconds + len(troubles) * len(sizes) * GAP_SECONDS[1])


def make_plan(program: Program, troubles: list[str], sizes: list[int], quiet_swaps: list[int],
              chance: random.Random) -> tuple[str, int]:
    """The planter's plan and its last swap, at the pace of the quiet run."""
    steady = [time for time in quiet_swaps if time - quiet_swaps[0] >= program.warm_up_seconds * SECOND]
    if len(steady) < FEWEST_SWAPS_BETWEEN:
        raise Failure(f"{program.name} showed only {len(quiet_swaps)} pictures")
    frame = statistics.median(after - before for before, after in zip(steady, steady[1:]))
    swaps_a_second = (len(steady) - 1) * SECOND / (steady[-1] - steady[0])

    def gap() -> int:
        return max(FEWEST_SWAPS_BETWEEN, math.ceil(chance.uniform(*GAP_SECONDS) * swaps_a_second))

    steps = [(trouble, size) for trouble in troubles for size in sizes]
    chance.shuffle(steps)
    swap, words = len(quiet_swaps) - len(steady), []
    for trouble, size in steps:
        swap += gap()
        milliseconds = min(round(size * max(frame, REFRESH) / 1e6), LONGEST_TROUBLE_MILLISECONDS)
        words.append(f"{swap}:{trouble}:{milliseconds}")
    return " ".join(words), swap + gap()
