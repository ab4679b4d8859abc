"""A list of flags written for a shell, Make, CMake and Meson."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from textwrap import indent

from archml.measurement.build.bolt import LAYOUT, find_bolt, preparing_flags
from archml.measurement.build.markers import PROFILE
from archml.measurement.build.profiles import generating_flags, runtime_command, using_flags
from archml.measurement.work import Compiler

_FOLDER = "PROFILE"
_UNTRAINED = "The training run wrote no profile. Check the path of its program."
_CROSS_FILE = " ".join(
    f'"{line}"'
    for line in (
        "[host_machine]",
        *("system='linux'", "cpu_family='riscv64'", "cpu='riscv64'", "endian='little'"),
    )
)


def build_snippets(flags: Sequence[str]) -> dict[str, str]:
    """Returns lines for each build tool. The linker gets every flag, as -flto needs."""
    row = shlex.join(flags)
    for_make = _for_make(row)
    for_cmake = " ".join(map(_cmake_argument, flags))
    quoted = ("'" + re.sub(r"([\\'])", r"\\\1", flag) + "'" for flag in flags)
    return {
        "shell": f"export CFLAGS={shlex.quote(row)}; export CXXFLAGS=$CFLAGS LDFLAGS=$CFLAGS",
        "make": f"TUNED = {for_make}\n"
        + "\n".join(f"{name} += $(TUNED)" for name in ("CFLAGS", "CXXFLAGS", "LDFLAGS")),
        "cmake": f"add_compile_options({for_cmake})\nadd_link_options({for_cmake})",
        "meson": f"tuned = [{', '.join(quoted)}]\n"
        + "\n".join(
            f"add_project{kind}_arguments(tuned, language: ['c', 'cpp'])" for kind in ("", "_link")
        ),
    }


def compiler_snippets(flags: Sequence[str], compiler: Compiler) -> dict[str, str]:
    """Returns the lines for a build that also changes its compiler."""
    both = _exported(compiler)
    choices = {
        "shell": f"export {both}",
        "make": f"CC = {_for_make(compiler.command)}\nCXX = {_for_make(compiler.cxx)}",
        "cmake": f"# Configure a new folder with: {both} cmake -B out",
        "meson": f"# Set up a new folder with: {both} meson setup out",
    }
    lines = build_snippets([*flags, *compiler.options])
    return {tool: f"{choices[tool]}\n{text}" for tool, text in lines.items()}


def file_snippets(own: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Returns the lines that give files their own flags. Meson has no form for one file."""
    make, cmake = [], []
    for file, flags in own.items():
        target, row = (
            _for_make(PurePath(file).stem).replace(" ", "\\ "),
            _for_make(shlex.join(flags)),
        )
        variable = "CFLAGS" if file.endswith(".c") else "CXXFLAGS"
        make += [f"{folder}{target}.o: override {variable} += {row}" for folder in ("", "%/")]
        options = " ".join(map(_cmake_argument, flags))
        source = _cmake_argument(file)
        cmake.append(f"set_property(SOURCE {source} APPEND PROPERTY COMPILE_OPTIONS {options})")
    return {"make": "\n".join(make), "cmake": "\n".join(cmake)}


def bolt_steps(compiler: Compiler, binary: str, training: str) -> dict[str, str]:
    """Returns the commands that follow a build of `binary`."""
    tool, own = shlex.quote(find_bolt()), shlex.quote(binary)
    lines = [
        f"# Add to the flags of that build: {shlex.join(preparing_flags(compiler))}",
        f"mv {own} linked",
        f'{tool} linked -instrument -instrumentation-file="$PWD/counts.fdata" -o {own}',
        training,
        f"{tool} linked -data=counts.fdata {shlex.join(LAYOUT)} -o {own}",
    ]
    return {"shell": "\n".join(lines)}


def profile_steps(
    flags: Sequence[str],
    compiler: Compiler,
    training: Mapping[str, str],
    targets: Sequence[str] = (),
) -> dict[str, str]:
    """Returns, for each build tool, a shell script that makes a profile and builds with it.

    `training` has the command of the training run for each tool, and `targets` are Make's.
    """
    tuned = shlex.join(flag for flag in (*flags, *compiler.options) if flag != PROFILE)
    setting = [f"TUNED={shlex.quote(tuned)}", f'{_FOLDER}="$PWD/profile"; rm -rf "${_FOLDER}"']
    top = "$PWD"
    if runtime := runtime_command(compiler):  # It lies where `make clean` cannot remove it.
        setting.append(f'RUNTIME=$(mktemp -d); (cd "$RUNTIME"; {shlex.join(runtime)})')
        top = "$RUNTIME"
    trained = [f'[ -d "${_FOLDER}" ] || {{ echo {shlex.quote(_UNTRAINED)} >&2; exit 1; }}']
    if compiler.is_clang:
        merge = f'"$({shlex.quote(compiler.command)} -print-prog-name=llvm-profdata)" merge'
        trained.append(f'{merge} -o "${_FOLDER}/default.profdata" "${_FOLDER}"/*.profraw')
    exported = f'{_exported(compiler)} CFLAGS="$F" CXXFLAGS="$F" LDFLAGS="$F"'
    meson = f"rm -rf out; {exported} meson setup out --buildtype=plain"
    if compiler.is_cross:
        meson = f"printf '%s\\n' {_CROSS_FILE} > cross.ini\n{meson} --cross-file cross.ini"
    builds = {
        "make": f"make clean || true\n{shlex.join(['make', *targets])} {exported}",
        "cmake": f"rm -rf out; {exported} cmake -B out -DCMAKE_BUILD_TYPE=None\ncmake --build out",
        "meson": f"{meson}\nmeson compile -C out",
    }
    first, second = (
        f'F="$TUNED {" ".join(each(compiler, f"${_FOLDER}", top))}"'
        for each in (generating_flags, using_flags)
    )
    scripts = {}
    for tool, build in builds.items():
        run = f"{training[tool]} || true  # the training run, of the program that was just built"
        lines = [*setting, first, "build", run, *trained, second, "build"]
        function = f"build() {{\n{indent(build, '  ')}\n}}"
        scripts[tool] = "\n".join(["(set -e", function, *lines, ")"])
    return scripts


def _exported(compiler: Compiler) -> str:
    return f"CC={shlex.quote(compiler.command)} CXX={shlex.quote(compiler.cxx)}"


def _for_make(text: str) -> str:
    return text.replace("$", "$$").replace("#", "\\#")


def _cmake_argument(flag: str) -> str:
    if re.fullmatch(r"[\w=,:.+/-]+", flag):
        return flag
    return '"' + re.sub(r'([\\"$;])', r"\\\1", flag) + '"'
