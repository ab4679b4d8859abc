from itertools import product

import numpy as np
import pytest

from archml.doe.dominance import undominated
from archml.doe.space import Space
from archml.tuning.candidates import Candidate
from archml.tuning.genetic import evolve
from archml.tuning.summary import Summary, failures, with_caveat
from archml.tuning.surrogate import Surrogate
from archml.tuning.trials import Trials, with_level
from archml.tuning.verify import verify
from tests.tuning.conftest import PlantedEvaluator

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", range(5))
def test_the_genetic_search_finds_what_enumeration_finds(space_of, seed):
    space, generator = space_of(11, constraints=["f0 + f1 + f2 <= 1"]), np.random.default_rng(seed)
    effects, pairs = generator.normal(size=11) - 0.5, generator.normal(size=(11, 11)) / 6

    def cost(points):
        return points @ effects + ((points @ pairs) * points).sum(axis=1)

    every = np.array(list(product((0, 1), repeat=11)))
    found = evolve(space, cost, space.sample(40, generator), 15, generator)
    assert space.allows(found).all()
    assert cost(found)[0] == pytest.approx(cost(every[space.allows(every)]).min())


def test_the_surrogate_learns_a_few_effects_from_fewer_points_than_parameters(space_of):
    space, generator = space_of(50), np.random.default_rng(0)
    train, test = space.sample(35, generator), space.sample(200, generator)

    def cost(points):
        return 3 * points[:, 4] - 2 * points[:, 17] * points[:, 30]

    draws = Surrogate(space, generator).sample(train, cost(train), 4)
    predicted = np.mean([draw.predict(test)[0] for draw in draws], axis=0)
    assert np.std(predicted - cost(test)) < 0.3 * np.std(cost(test))


@pytest.mark.parametrize("seed", range(3))
def test_the_answer_is_the_flags_that_help_and_no_other(planted, seed):
    helping = {"-f3": -0.08, "-f11": -0.05, "-f20": -0.03, "-f28": -0.02}
    harming = {f"-f{number}": 0.03 for number in (0, 7, 15, 22)}
    trifling = {f"-f{number}": -0.0001 for number in (1, 2, 9)}
    answer, trials = planted(helping | harming | trifling, count=30, budget=60, seed=seed)
    assert answer.winner.flags == ("-O2", *helping)
    assert len(trials.evaluator.run) == trials.spent <= 60
    assert answer.winner.candidate.predicted == pytest.approx(-0.18, abs=0.03)


def test_a_larger_budget_repeats_the_search_of_the_default_one(planted):
    costs = {f"-f{number}": cost for number, cost in enumerate(np.linspace(-0.02, 0.02, 12))}
    default, larger = ([*planted(costs, count=12, budget=it)[1].outcomes] for it in (100, 140))
    assert default[:84] == larger[:84]


def test_with_the_budget_spent_flags_that_change_no_code_still_go(planted):
    costs = {f"-f{number}": -0.01 * (number + 1) for number in range(10)}
    answer, trials = planted(costs, count=30, budget=6)
    assert trials.spent <= 6 and set(answer.winner.flags) <= {"-O2", *costs}


def test_flags_that_need_each_other_stay_with_their_caveat_and_no_failure(planted):
    pair = ["-fno-pie", "-no-pie"]
    space = Space(parameters={"pie": {"flag": pair, "off": "unset"}}, baseline={"pie": "0"})
    answer, trials = planted({"-fno-pie": -0.1}, space=space, partners=pair)
    result = with_caveat(Summary(trials, "time").verified(answer))
    assert result["flags"] == ["-O2", *pair] and "shared libraries" in result["verdict"]
    assert any(each.failure for each in trials.outcomes.values()) and not failures(trials)


def test_no_point_breaks_a_constraint(planted):
    answer, trials = planted({"-f0": -0.1, "-f1": -0.2}, constraints=["not (f0 and f1)"])
    assert answer.winner.flags == ("-O2", "-f1")
    assert not any({"-f0", "-f1"} <= set(flags) for flags in trials.outcomes)


def test_a_faster_binary_with_wrong_output_never_wins(planted):
    answer, _ = planted({"-f0": -0.5, "-f1": -0.02}, wrong=["-f0"])
    assert answer.winner.flags == ("-O2", "-f1")


def test_a_loss_on_the_second_input_is_never_recommended(planted):
    answer, trials = planted({"-f0": -0.1}, second={"-f0": 0.05})
    result = Summary(trials, "time").verified(answer)
    assert (result["flags"], result["measured_speedup"]) == (["-O2"], 1)
    assert "Keep -O2" in result["verdict"] and "5.1% on the second input" in result["verdict"]


def test_a_modest_set_wins_where_the_best_ones_lose_on_the_second_input(planted):
    shared = {"-f1": -0.03, "-f2": -0.002, "-f3": -0.002}
    answer, _ = planted({"-f0": -0.1} | shared, count=4, second={"-f0": 0.1} | shared)
    assert "-f1" in answer.winner.flags and "-f0" not in answer.winner.flags


def test_one_program_does_not_pay_for_another(planted):
    answer, _ = planted({"-f0": -0.2, "-f1": -0.02}, others={"-f0": 0.06, "-f1": -0.02})
    assert answer.winner.flags == ("-O2", "-f1")


def test_noise_alone_is_no_gain_and_a_real_gain_shows_through_it(planted):
    same = {f"-f{number}": 0 for number in range(6)}
    for seed in range(10):
        answer, trials = planted(same, count=6, budget=14, noise=0.03, seed=seed)
        assert answer.winner is None and trials.best("time").cost("time") < -0.005
    answer, _ = planted(same | {"-f2": -0.1}, count=6, budget=25, noise=0.03)
    assert "-f2" in answer.winner.flags
    assert answer.winner.cost("time") == pytest.approx(-0.1, abs=0.02)


def test_a_space_that_changes_nothing_is_said_to(planted):
    answer, trials = planted({"-O3": -0.05}, count=2)
    verdict = Summary(trials, "time").verified(answer)["verdict"]
    assert "same binary" in verdict and "Plain -O3 does better" in verdict


def test_the_front_holds_each_trade_of_time_for_size(planted):
    times, sizes = {"-f0": -0.2, "-f1": 0.1, "-f2": 0.1}, {"-f0": 0.3, "-f1": -0.2, "-f2": 0.1}
    answer, _ = planted(times, count=5, sizes=sizes, objectives=("time", "size"))
    assert [each.flags[1:] for each in answer.front] == [("-f0",), ("-f0", "-f1"), ("-f1",)]
    assert answer.winner.flags == ("-O2", "-f0")


def test_dominated_rows_and_repeats_leave_the_front():
    assert undominated([(2, 2), (1, 3), (2, 3), (3, 1), (1, 3)]) == [1, 0, 3]


def test_a_list_of_flags_has_one_level_which_is_the_last_given():
    assert with_level(["-fx"]) == ("-O2", "-fx")
    assert with_level(["-O3", "-fx", "-Os"]) == ("-Os", "-fx")


def test_steps_are_tried_on_the_best_point_and_those_that_gain_add_up(planted, space_of):
    steps = [{f"f{number}": "on"} for number in (40, 41, 42, 43)]
    space = space_of(60, starts=[{"f0": "on"}], steps=steps)
    costs = {"-f0": -0.05, "-f40": -0.02, "-f41": -0.02, "-f42": 0.04, "-f43": -0.02}
    answer, _ = planted(costs, space=space, budget=9)
    assert answer.winner.flags == ("-O2", "-f0", "-f40", "-f41", "-f43")


def test_times_too_noisy_to_tell_a_flags_worth_do_not_drop_it(planted, space_of):
    costs = {"-f0": -0.2, "-f1": -0.03, "-f2": -0.03}
    space = space_of(3, starts=[dict.fromkeys(("f0", "f1", "f2"), "on")])
    for seed in range(8):
        answer, _ = planted(costs, space=space, budget=12, noise=0.03, seed=seed)
        assert answer.winner.flags == ("-O2", *costs)


def test_a_contests_winner_stands_if_its_short_list_fails_and_time_is_out():
    class Hurried(PlantedEvaluator):
        confirm_seconds = 1

        def confirm(self, candidates, seconds=None):
            if candidates == [("-O2", "-f0")]:
                trials.deadline.allows = lambda _: False
            return super().confirm(candidates)

    evaluator = Hurried({"-f0": -0.1, "-f1": -0.001}, second={"-f0": 0.1, "-f1": -0.2})
    trials = Trials(evaluator, 10)
    ranked = trials.measure([("-O2", "-f0", "-f1")])
    winner, checked = verify(ranked, Candidate, trials, "time")
    assert winner.flags == ("-O2", "-f0", "-f1")
    assert "loses" in checked[-1].objection("time")
