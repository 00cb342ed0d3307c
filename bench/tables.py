"""Markdown tables, as docs/performance.md shows them."""


def factor(ratio: float) -> str:
    return f"{ratio:.2f}×" if ratio < 2 else f"{ratio:.1f}×"


def speed_up(ratio: float, target: float | None = None) -> str:
    note = f" ({target}×{'' if ratio >= target else ', missed'})" if target else ""
    return f"**{factor(ratio)}**{note}"


def print_rows(head: list[str], rows: list[list[str]]) -> None:
    """Prints nothing if there are no rows."""
    if rows:
        for line in [head, ["---"] + ["---:"] * (len(head) - 1), *rows]:
            print("| " + " | ".join(line) + " |")
        print(flush=True)
