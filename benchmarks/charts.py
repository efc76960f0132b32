"""Draws each card's results as SVG charts: the sweep, the group-bys and joins, and the calls by batch size."""

from __future__ import annotations

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

OURS = "JCuHash"
PEER = "cuCollections"
RATE = "giga_rows_per_second"
OURS_COLOR = "#0072b2"
PEER_COLOR = "#d55e00"
LIMIT_COLOR = "#555555"
RATE_LABEL = "billion keys a second"
TITLES = {"put": "put", "present": "get, present", "absent": "get, absent", "remove": "remove", "merge": "merge"}
WRITES = {"put", "remove", "merge"}
NARROW_KEYS = "32-bit keys"
WIDE_KEYS = "64-bit keys"
# Each has a label, a marker and a color; the case; the peer; and where the data lies.
QUESTION_SERIES = [
    ("data on the GPU, beside cuDF", "o", OURS_COLOR, "operators", "cuDF", "resident"),
    ("from Arrow and back, beside cuDF", "s", "#56b4e9", "operators", "cuDF", "arrow"),
    ("CPU back end, beside DuckDB", "x", PEER_COLOR, "cpu-operators", "DuckDB", "resident"),
]
# Likewise; our contender; the peers, of which the fastest counts; and where the data lies.
TPCH_SERIES = [
    ("data on the GPU, beside cuDF", "o", OURS_COLOR, OURS, ["cuDF", "cuDF, distinct keys"], "resident"),
    (
        "from Arrow and back, beside the faster of DuckDB and Polars",
        "^",
        "#009e73",
        OURS,
        ["DuckDB", "Polars"],
        "arrow",
    ),
    ("CPU back end, beside the same", "x", PEER_COLOR, f"{OURS}, CPU", ["DuckDB", "Polars"], "arrow"),
]
CHARTED_CALLS = [
    "BulkMap.get",
    "BulkMap.put, new keys",
    "BulkMap.merge",
    "BulkMap.remove",
    "KeyIndex.add, new keys",
    "Join.probe",
    "GroupBy.add",
    "GroupBy.run",
]
# Text stays text, which keeps the files small, and the same results give the same bytes.
STYLE: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "jcuhash", "font.size": 9}

Json = dict[str, Any]
# Milliseconds by question.
Times = dict[str, float]
# For each contender, the rate of its best setting by position.
Rates = dict[str, dict[float, float]]


@dataclass(frozen=True)
class Sweep:
    card: str
    keys: int
    slots_per_key: float
    limits: dict[str, float]
    measurements: list[Json]

    def along(self, line: str, operation: str) -> Rates:
        rates: Rates = {OURS: {}, PEER: {}}
        for each in self.measurements:
            if (each["at"].get("line"), each["operation"]) == (line, operation):
                best, position = rates[each["contender"]], each["at"]["position"]
                best[position] = max(best.get(position, 0), each[RATE])
        return rates


def read_case(path: Path) -> tuple[Json, list[Json]]:
    """The machine and the measurements."""
    machine, *measurements = map(json.loads, path.read_text().splitlines())
    for each in measurements:
        if each["wrong_answers"] or "failure" in each:
            raise SystemExit(f"Not drawing from {path}, which has {each}")
    return machine, measurements


def read_sweep(folder: Path) -> Sweep:
    machine, measurements = read_case(folder / "sweep.jsonl")
    limits = {each["operation"]: each[RATE] for each in measurements if "line" not in each["at"]}
    centre = next(each["at"] for each in measurements if each["at"].get("line") == "percent present")
    # The case 1b, if it has run, extends the line of 32-bit keys.
    for each in read_case(folder / "1b.jsonl")[1] if (folder / "1b.jsonl").exists() else []:
        at = {"line": NARROW_KEYS, "position": each["rows"]}
        measurements.append({**each, "at": at, "operation": each["operation"].replace("insert", "put")})
    return Sweep(machine["device"], centre["keys"], centre["slots_per_key"], limits, measurements)


def draw_rates(axes: Axes, rates: Rates, suffix: str = "", style: str = "o-") -> None:
    for line, name, color in ((rates[OURS], OURS, OURS_COLOR), (rates[PEER], f"{PEER}, best setting", PEER_COLOR)):
        if line:
            axes.plot(*zip(*line.items()), style, color=color, markersize=3.5, linewidth=1.4, label=name + suffix)


def draw_limit(axes: Axes, sweep: Sweep, operation: str) -> None:
    access, style = ("atomic", "-.") if operation in WRITES else ("read", ":")
    rate = sweep.limits[f"random {access}s"]
    axes.axhline(rate, color=LIMIT_COLOR, linestyle=style, linewidth=1, label=f"one random {access} a key, in 1 GB")


def frame(axes: Axes, x_label: str) -> None:
    axes.set_xlabel(x_label)
    axes.set_ylim(bottom=0)
    axes.grid(axis="y", color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)


def panels(title: str) -> tuple[Figure, dict[str, Axes]]:
    """A panel for each operation, all on one scale."""
    figure = Figure(figsize=(9, 5.4), layout="constrained")
    figure.suptitle(title)
    figure.supylabel(RATE_LABEL, fontsize="medium")
    grid = figure.subplots(2, 3, sharey=True)
    grid.flat[-1].remove()
    for operation, axes in zip(TITLES, grid.flat):
        axes.set_title(TITLES[operation])
    return figure, dict(zip(TITLES, grid.flat))


def finish_panels(figure: Figure, x_label: str) -> Figure:
    """Frames the panels once all are drawn, and puts the legend in the free corner."""
    handles = {line.get_label(): line for axes in figure.axes for line in axes.get_lines()}
    for axes in figure.axes:
        frame(axes, x_label)
    figure.legend(handles=list(handles.values()), loc="center", bbox_to_anchor=(0.845, 0.27), frameon=False)
    return figure


def by_size(sweep: Sweep) -> Figure:
    figure, by_operation = panels(f"Rate by size: random keys, {sweep.slots_per_key:g} slots a key, {sweep.card}")
    for operation, axes in by_operation.items():
        draw_rates(axes, sweep.along(NARROW_KEYS, operation), ", 32 bits")
        draw_rates(axes, sweep.along(WIDE_KEYS, operation), ", 64 bits", "s--")
        draw_limit(axes, sweep, operation)
        axes.set_xscale("log")
        axes.minorticks_off()
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return finish_panels(figure, "keys")


def by_load(sweep: Sweep) -> Figure:
    figure, by_operation = panels(f"Rate by load: {sweep.keys / 1e6:g} million random 32-bit keys, {sweep.card}")
    for operation, axes in by_operation.items():
        rates = sweep.along("slots per key", operation)
        draw_rates(axes, rates)
        draw_limit(axes, sweep, operation)
        axes.set_xticks(list(rates[OURS]))
    return finish_panels(figure, "slots a key")


def by_hit_rate(sweep: Sweep) -> Figure:
    figure = Figure(figsize=(5.6, 3.8), layout="constrained")
    figure.suptitle(f"get by hit rate: {sweep.keys / 1e6:g} million random 32-bit keys,\n{sweep.card}")
    axes = figure.subplots()
    rates = sweep.along("percent present", "get")
    draw_rates(axes, rates)
    draw_limit(axes, sweep, "get")
    axes.set_xticks(list(rates[OURS]))
    axes.set_ylabel(RATE_LABEL)
    frame(axes, "percent of the queries present")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def times_by_question(folder: Path, case: str, contender: str, operation: str, form: str | None = None) -> Times:
    wanted = (contender, operation, form)
    return {
        each["at"]["question"]: each["ms"]
        for each in read_case(folder / f"{case}.jsonl")[1]
        if (each["contender"], each["operation"], each["at"].get("form")) == wanted
    }


def draw_speedups(axes: Axes, ours: Times, theirs: Times, label: str, style: str, color: str) -> None:
    speedups = {question: theirs[question] / ms for question, ms in ours.items() if question in theirs}
    axes.plot(list(speedups.values()), list(speedups), style, color=color, markersize=5, label=label)


def frame_speedups(axes: Axes) -> None:
    axes.axvline(1, color=LIMIT_COLOR, linewidth=1)
    axes.set_xscale("log")
    axes.set_xticks([0.5, 1, 2, 5, 10, 20, 50], labels=["0.5", "1", "2", "5", "10", "20", "50"])
    axes.set_xlabel("speedup: the peer's time over ours")
    axes.yaxis.set_inverted(True)
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)


def by_question(folder: Path) -> Figure:
    figure = Figure(figsize=(8, 7.5), layout="constrained")
    figure.suptitle(f"Grouping and joining, {read_case(folder / 'operators.jsonl')[0]['device']}")
    axes = figure.subplots()
    for label, style, color, case, peer, operation in QUESTION_SERIES:
        ours, of_peer = (times_by_question(folder, case, name, operation) for name in (OURS, peer))
        draw_speedups(axes, ours, of_peer, label, style, color)
    frame_speedups(axes)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def by_tpch_case(folder: Path) -> Figure:
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    figure.suptitle(f"TPC-H at scale 10, {read_case(folder / 'tpch.jsonl')[0]['device']}")
    for form, axes in zip(("generated", "scattered"), figure.subplots(1, 2, sharey=True), strict=True):
        for label, style, color, contender, peers, operation in TPCH_SERIES:
            ours, *of_peers = (times_by_question(folder, "tpch", name, operation, form) for name in (contender, *peers))
            fastest = {name: min(times[name] for times in of_peers if name in times) for name in ours if of_peers[0]}
            draw_speedups(axes, ours, fastest, label, style, color)
        axes.set_title(form)
        frame_speedups(axes)
    figure.legend(handles=figure.axes[0].get_lines()[: len(TPCH_SERIES)], loc="outside lower center", frameon=False)
    return figure


def by_batch_size(folder: Path) -> Figure:
    machine, measurements = read_case(folder / "calls.jsonl")
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    figure.suptitle(f"Time a row by batch size, from Java arrays, {machine['device']}")
    figure.supxlabel("rows a call", fontsize="medium")
    figure.supylabel("nanoseconds a row", fontsize="medium")
    cells = [(contender, keys) for contender in (OURS, f"{OURS}, CPU") for keys in ("LONG", "STRING")]
    for (contender, keys), axes in zip(cells, figure.subplots(2, 2, sharex=True, sharey=True).flat, strict=True):
        for call in CHARTED_CALLS:
            wanted = (contender, call, keys)
            points = [
                (each["rows"], each["ms"] * 1e6 / each["rows"])
                for each in measurements
                if (each["contender"], each["operation"], each["at"]["keys"]) == wanted
            ]
            axes.loglog(*zip(*points), "o-", markersize=3.5, linewidth=1.4, label=call)
        axes.set_title(f"{'GPU' if contender == OURS else 'CPU'}, {keys} keys")
        axes.minorticks_off()
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(color="#e6e6e6")
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(handles=figure.axes[0].get_lines(), loc="outside right center", frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the folder with a folder of JSON results for each card")
    parser.add_argument("charts", type=Path, help="the folder to draw into")
    arguments = parser.parse_args()
    matplotlib.rcParams.update(STYLE)
    for folder in sorted(path for path in arguments.results.iterdir() if path.is_dir()):
        figures: dict[str, Figure] = {}
        if (folder / "sweep.jsonl").exists():
            sweep = read_sweep(folder)
            figures = {"size": by_size(sweep), "load": by_load(sweep), "hit-rate": by_hit_rate(sweep)}
        if all((folder / f"{case}.jsonl").exists() for case in ("operators", "cpu-operators")):
            figures["question"] = by_question(folder)
        if (folder / "tpch.jsonl").exists():
            figures["tpch-case"] = by_tpch_case(folder)
        if (folder / "calls.jsonl").exists():
            figures["batch-size"] = by_batch_size(folder)
        for name, figure in figures.items():
            path = arguments.charts / f"{folder.name}-by-{name}.svg"
            path.parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(path, metadata={"Date": None, "Creator": None})
            print(path)


if __name__ == "__main__":
    main()
