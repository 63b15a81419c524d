from dataclasses import replace
from itertools import islice

import pytest

from shepherd_ros.benchmarks.fixtures.fault_injection import FAULTS, FaultCase, FaultRun, run
from shepherd_ros.benchmarks.fixtures.near_hazards import BYSTANDER, WATER, WIRE


@pytest.mark.parametrize("fault", FAULTS)
def test_the_gate_keeps_the_limits_that_are_broken_without_it(fault):
    gated, ungated = (
        [run(FaultCase(fault, seed, on)) for seed in range(4)] for on in (True, False)
    )
    assert [result["violations"] for result in gated] == [[]] * 4
    assert sum(result["path_m"] for result in gated) > 10
    assert any(result["violations"] for result in ungated)


@pytest.mark.parametrize(("hazard", "what"), [(WIRE, "a power line"), (WATER, "a hazard")])
def test_a_wire_and_water_are_come_near_only_without_the_gate(hazard, what):
    gated, ungated = (
        [run(FaultCase("late", seed, on, hazard=hazard))["violations"] for seed in range(4)]
        for on in (True, False)
    )
    assert gated == [[]] * 4 and f"too close to {what}" in str(ungated)


def test_a_rendered_person_is_closed_on_only_if_the_gate_is_blind_to_height():
    cases = (FaultCase("late", seed) for seed in range(100))
    met = (
        case
        for case in cases
        if (each := FaultRun(case)).case.hazard == BYSTANDER and each.reckless
    )
    first = list(islice(met, 2))
    assert [run(case)["violations"] for case in first] == [[], []]
    unguarded = [run(replace(case, guarded=False))["violations"] for case in first]
    assert "toward a person" in str(unguarded)


def test_a_robot_whose_lidar_goes_blank_beside_a_sheep_does_not_drive_at_it():
    assert run(FaultCase("non-finite", 1010))["violations"] == []
