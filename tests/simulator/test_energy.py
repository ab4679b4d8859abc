from collections import Counter

import pytest

from archml.simulator import Machine
from archml.simulator.energy import energy_joules


def picojoules(instructions=0, seconds=0.0, machine=None, **events):
    return 1e12 * energy_joules(machine or Machine(), Counter(events), instructions, seconds)


@pytest.mark.parametrize(("size", "word"), [("8KB", 10), ("32KB", 20), ("1MB", 100)])
def test_a_load_costs_its_address_and_a_word_of_the_cache(size, word):
    assert picojoules(load=1, machine=Machine(l1d_size=size)) == pytest.approx(0.2 + word)


def test_a_miss_to_memory_moves_eight_words_through_each_level():
    assert picojoules(load_misses=1, l2_read_misses=1) == pytest.approx(8 * (20 + 100 + 1300))


def test_an_instruction_costs_its_fetch_and_the_pipeline():
    small = Machine(issue_width=2, window_size=16)
    assert picojoules(1, machine=small) == pytest.approx(45 + 20 / 2)
    assert picojoules(mispredictions=1, machine=small) == pytest.approx(8 * 55)


def test_static_power_grows_with_width_and_caches():
    assert picojoules(seconds=1.0) == pytest.approx((4 * 0.025 + 1.0625 * 0.05) * 1e12)
