"""Prints a score."""

from collections import Counter

from programs import TROUBLES
from score import Case, Outcome, Score

COLUMNS = {
    "Right": (Outcome.ENOUGH, Outcome.BARE),
    "Enough to act on": (Outcome.ENOUGH,),
    "`unknown`": (Outcome.UNKNOWN,),
    "Wrong": (Outcome.GUESSED_WRONG, Outcome.WRONG),
    "Confidently wrong": (Outcome.WRONG,),
    "Not found late": (Outcome.NOT_LATE,),
}


def row(name: str, cases: list[Case], with_shares: bool = False) -> list[str]:
    outcomes = Counter(case.outcome for case in cases)
    judged = len(cases) - outcomes[Outcome.SET_ASIDE]
    counts = [sum(outcomes[each] for each in column) for column in COLUMNS.values()]
    cells = [f"{count} ({count / judged:.1%})" if with_shares and judged else str(count) for count in counts]
    return [name, str(judged), *cells, str(outcomes[Outcome.SET_ASIDE])]


def print_table(heading: str, groups: dict[str, list[Case]]) -> None:
    """In Markdown, for the manual."""
    rows = [[heading, "Judged", *COLUMNS, "Set aside"], *(row(name, cases) for name, cases in groups.items() if cases),
            row("All", [case for cases in groups.values() for case in cases], with_shares=True)]
    widths = [max(len(cell) for cell in column) for column in zip(*rows)]
    rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    for cells in rows:
        padded = [cells[0].ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(cells[1:], widths[1:]))]
        print(f"| {' | '.join(padded)} |")
    print()


def print_score(score: Score, with_hits: bool) -> None:
    by_trouble = {name: [case for case in score.cases if case.truth["trouble"] == name] for name in TROUBLES}
    for name, cases in by_trouble.items():
        for case in cases:
            if with_hits or case.outcome != Outcome.ENOUGH:
                print(f"{case.outcome.value.upper()}: {name}, {case.truth['length_ns'] / 1e6:.0f} ms, "
                      f"in {case.recording} at swap {case.truth['swap']}: {case.remark}")
    for finding in score.unfounded:
        print(f"UNFOUNDED in {finding}")
    print()
    print_table("Trouble", by_trouble)
    print_table("Program", {name: [case for case in score.cases if case.recording == name]
                            for name in dict.fromkeys(case.recording for case in score.cases)})
    print(f"The quiet runs have {score.quiet_frames:,} frames and {score.quiet_findings} findings, "
          f"of which no long frame bears out {len(score.unfounded)}.")
