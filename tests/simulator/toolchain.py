"""The cross compiler, and qemu as the reference."""

import subprocess
from pathlib import Path

from archml.simulator import simulate

GUESTS = Path(__file__).with_name("guests")
# qemu's default processor has more than RV64GC.
QEMU = ["qemu-riscv64", "-cpu", "rv64,zba=false,zbb=false,zbc=false,zbs=false"]
EXIT = "li a0, 0; li a7, 93; ecall"


def build(source, binary, *flags):
    compiler = "riscv64-linux-gnu-g++" if source.suffix == ".cc" else "riscv64-linux-gnu-gcc"
    subprocess.run([compiler, "-static", *flags, source, "-o", binary, "-lm"], check=True)
    return binary


def assemble(code, binary):
    source = binary.with_suffix(".s")
    source.write_text(f".option norelax\n.globl _start\n_start:\n{code}\n{EXIT}\n")
    return build(source, binary, "-nostdlib")


def on_qemu(binary, args=(), stdin=b"", cwd=None):
    """The exit status as a shell reports it, and the output."""
    command = [*QEMU, Path(binary).absolute(), *args]
    ended = subprocess.run(command, input=stdin, capture_output=True, cwd=cwd, env={})
    return ended.returncode if ended.returncode >= 0 else 128 - ended.returncode, ended.stdout


def on_simulator(binary, args=(), **options):
    result = simulate(binary, args, **options)
    assert not result.output_truncated
    return result.exit_code, result.stdout
