from functools import cache

import pytest

from archml.examples import PROGRAMS
from tests.simulator.toolchain import GUESTS, build


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    """Builds a file of guests/ or an embedded program, once."""
    folder = tmp_path_factory.mktemp("guests")

    @cache
    def built(name, level="-O2"):
        source = GUESTS / name if (GUESTS / name).exists() else PROGRAMS / name
        return build(source, folder / f"{source.stem}{level}", level)

    return lambda name, level="-O2": built(name, level)
