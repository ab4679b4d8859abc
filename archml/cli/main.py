"""The `archml` command: a subcommand for each job, made from the job's own signature."""

import atexit
import gc
import inspect
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, get_args

import click

from archml import __version__
from archml.cli import (
    print_front,
    print_selection,
    print_simulation,
    print_studies,
    print_tuning,
    signals,
    ui,
)
from archml.cli.terminal import reporting, with_flags
from archml.errors import ArchmlError
from archml.io.yarn_container import current_attempt
from archml.jobs.running import JOBS, Job, JobParameter, call, json_text, parameters_of
from archml.spark import is_submitted
from archml.spark.daemon import drop_spark_archives

Printer = Callable[[dict[str, Any], dict[str, Any]], None]  # takes the result and the options

_PRINTERS: dict[str, Printer] = {
    **print_selection.PRINTERS,
    **print_simulation.PRINTERS,
    **print_studies.PRINTERS,
    "tune": print_tuning.print_answer,
    "optimize": print_front.print_front,
    "ui": lambda result, _: print(
        f"MLflow will answer at {result['runs_url']} in a few seconds. Ctrl-C stops it."
    ),
}
_SUBMITTED = "submitted"
# With Python's 700, collections take a fifth of the time of importing MLflow and pandas.
_OBJECTS_PER_COLLECTION = 100_000
_SEED = click.Option(["--seed"], metavar="N", help="Seed of every random choice.")
_JSON = click.Option(["--json"], is_flag=True, help="Print one JSON object.")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of the work, not of the alphabet


def _command(job: Job) -> click.Command:
    name, parameters = job.__name__, list(parameters_of(job))
    positional = [it for it in parameters if it.declared.kind is not inspect.Parameter.KEYWORD_ONLY]

    def run(**given: Any) -> None:
        options = {key: value for key, value in given.items() if value != ()}
        arguments: list[object] = []
        for value in (options.pop(each.declared.name, None) for each in positional):
            arguments += value if isinstance(value, tuple) else [value] * (value is not None)
        with reporting(may_be_slow=name not in ("simulate", "doctor")):
            if click.get_current_context().obj == _SUBMITTED:
                _prepare_submitted(name, given)
            result = call(job, arguments, options)
            if given["json"]:
                print(json_text(result))
            else:
                _PRINTERS[name](result, given)
            if job is ui.ui:
                ui.serve(result["url"])
        sys.exit(1 if result.get("interrupted") or result.get("ok") is False else 0)

    declared = [_declared(it, it in positional) for it in parameters if it.declared.name != "seed"]
    arguments = [f"{it.declared.name.upper()}: {it.option.help}" for it in positional]
    about = "\n\n".join([str(job.__doc__), *arguments])
    return click.Command(name, None, run, [*declared, _SEED, _JSON], about, short_help=job.__doc__)


def _prepare_submitted(command: str, given: dict[str, Any]) -> None:
    """Spark's own spark-submit knows neither archml's JARs nor its settings."""
    from archml.cli import job_jars
    from archml.spark import submitted

    submitted.check_jars(command in job_jars.EXTRACTING, job_jars.needs_s3a(command, given))
    submitted.complete_settings(given["master"])


def _declared(parameter: JobParameter, is_positional: bool) -> click.Parameter:
    declared, option = parameter.declared, parameter.option
    is_variadic = declared.kind is inspect.Parameter.VAR_POSITIONAL
    is_required = declared.default is inspect.Parameter.empty and not is_variadic
    if is_positional:
        return click.Argument([declared.name], is_required, nargs=-1 if is_variadic else 1)
    default = f" Default: {declared.default}." if declared.default and not is_required else ""
    return click.Option(
        ["--" + declared.name.replace("_", "-")],
        required=is_required,
        is_flag=parameter.kind is bool or None,
        multiple=parameter.is_list,
        metavar=option.metavar or "|".join(get_args(parameter.kind)) or None,
        help=option.help + default + " Repeatable." * (parameter.is_list and not option.commas),
    )


app = click.version_option(__version__, message="archml %(version)s")(
    _Commands(
        commands=[_command(job) for job in (*JOBS.values(), ui.ui)],
        help="Choose a machine for a program, and compiler flags for a machine.",
    )
)


def main(arguments: Sequence[str] | None = None, *, is_job: bool = False) -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # Collecting all objects at exit would take 0.1 s.
    try:
        with signals.like_ctrl_c():
            mark = _SUBMITTED if is_job and is_submitted() else None
            sys.exit(app.main(arguments, "archml", standalone_mode=False, obj=mark))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(130)
    except (ArchmlError, OSError) as error:
        from archml.io.s3_cache import shown

        print(f"error: {with_flags(shown(error))}", file=sys.stderr)
        sys.exit(error.exit_status if isinstance(error, ArchmlError) else 1)


def run_job(command: str) -> None:
    """Run a command under spark-submit.

    spark-submit merges a job's stdout and stderr, so spark-submit.sh asks for the result in a file.
    """
    drop_spark_archives()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # It came ignored from the JVM.
    arguments = [command, *sys.argv[1:]]
    if result_file := os.environ.get("ARCHML_RESULT_FILE"):
        # The wrapper passes signals on to this process, which the JVM would leave behind.
        Path(result_file).with_name("pid").write_text(str(os.getpid()))
        with Path(result_file).open("w") as stream, redirect_stdout(stream):
            main(arguments, is_job=True)
    else:
        if is_submitted():
            signals.end_with_parent()
        if current_attempt():
            from archml.cli.yarn_driver import drive

            sys.exit(drive(lambda: main(arguments, is_job=True)))
        main(arguments, is_job=True)
