"""How a job declares an option, and the options that several jobs share."""

from dataclasses import dataclass
from typing import Annotated, Any, TypedDict

# A path on the command line. From Python it may also be the object itself, such as a DataFrame.
PathOrObject = Any


@dataclass(frozen=True)
class Option:
    """Annotates a job's parameter. A list may be repeated, and a bool is a switch.

    With `commas`, a text also stands for the list that its commas separate.
    """

    help: str
    metavar: str | None = None
    low: float | None = None
    high: float | None = None
    commas: bool = False


Seed = Annotated[int, Option("Seed of every random choice.", "N", 0, 2**32 - 1)]
Master = Annotated[str | None, Option("Spark master. The default is this machine.", "URL")]
Gem5 = Annotated[str | None, Option("Simulate with this RISC-V gem5 binary.", "PATH")]
Out = Annotated[str, Option("Folder or s3:// prefix for the result.", "DIR")]
OptionalOut = Annotated[
    str | None, Option("Folder for the result. The default is under ~/.archml.", "DIR")
]
Graphs = Annotated[PathOrObject, Option("What `extract` wrote, or gSpan text.")]
StudyFile = Annotated[PathOrObject, Option("A study file. The default is a small built-in study.")]

Source = Annotated[
    str,
    Option("One program each: a file, a folder or a compile_commands.json. NAME=SOURCE names it."),
]
Runtimes = Annotated[
    PathOrObject, Option("A table, or a folder of tables or of benchmarks' results.", "PATH")
]
Machines = Annotated[
    list[str] | None,
    Option("The candidates, each by any unique part of its name.", "A,B", commas=True),
]
Prices = Annotated[Any, Option("Each machine's price: rank by time × price.", "A=1,B=2.5")]
MinSupport = Annotated[Any, Option("The share of graphs that a pattern needs: 0.017 or 1.7%.", "S")]
Programs = Annotated[
    str | None, Option("A file or folder per training program, or their graphs or profiles.", "DIR")
]
Method = Annotated[str, Option("default, or paper for the first paper's method.", "NAME")]
Profile = Annotated[
    str | None, Option("Where the time goes: perf report --stdio, or gcov's JSON.", "PATH")
]
Model = Annotated[
    PathOrObject,
    Option(
        "A model's folder or MLflow URI. predict ships processors (its default) and simulated.",
        "URI",
    ),
]
StartFrom = Annotated[
    PathOrObject,
    Option("Add your timings to this model, such as the shipped `processors`.", "MODEL"),
]


class Building(TypedDict, total=False):
    """A job takes such a group of options as its `**keywords`, and hands it to the library."""

    cc: Annotated[str, Option("The gcc to use, in place of the build's.", "GCC")]
    cflags: Annotated[Any, Option("More compiler options: -I, -D.", "FLAGS")]
    include: Annotated[list[str], Option("Only these files or folders.", "GLOB")]
    exclude: Annotated[list[str], Option("Not these files or folders.", "GLOB")]


class Reading(Building, total=False):
    entry: Annotated[
        list[str],
        Option(
            "An entry point, or the file of its main. Default: every main, or the exports.",
            "[FILE:]NAME",
        ),
    ]


class PatternLimits(TypedDict, total=False):
    max_edges: Annotated[int, Option("The most edges in a pattern.", "N", 1)]
    size_threshold: Annotated[int, Option("Mine only the graphs of up to N nodes.", "N", 1)]


class Mining(PatternLimits, total=False):
    closed: Annotated[bool, Option("Drop patterns that a larger one equals in support.")]
    max_patterns: Annotated[int, Option("Stop after visiting this many frequent patterns.", "N", 1)]
    partitions: Annotated[int, Option("Spark tasks in a round. Default: one a core.", "N", 1)]


class Training(PatternLimits, total=False):
    min_support: MinSupport
    folds: Annotated[int, Option("Folds of the cross-validation.", "N")]
    repeats: Annotated[int, Option("Splits into folds.", "N")]
    shuffles: Annotated[int, Option("Runs on shuffled runtimes, for the p-value.", "N")]


class ReadingAndTraining(Reading, Training):
    pass
