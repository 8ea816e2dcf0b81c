import pytest

from calib import InputError
from calib.gates import Ledger
from calib.simulation import run
from studies.fleet import FleetStudy, example
from studies.fleet.procedure import Decide
from studies.study import Settings


def test_the_example_matches_its_printed_digits_and_another_seed_does_not():
    results = run(example.experiment(), jobs=1)
    example.judge(ledger := Ledger(), results)
    assert [verdict.verdict for verdict in ledger.gates + ledger.controls] == ["pass", "fail"]
    found = example.values(results)
    assert (round(found["expected"]), found["failed"]) == (3781, 2447)
    assert found["auc_score"] == found["auc_risk"]


def cost_of_replacing_above(risk, false_alarm, miss):
    """For risks uniform on (0.02, 0.6)."""
    return (miss * (risk**2 - 0.02**2) + false_alarm * ((1 - risk) ** 2 - 0.4**2)) / 2 / 0.58


def test_raw_cost_matches_its_closed_form():
    procedure = Decide(false_alarm_cost=30, miss_cost=70)
    assert procedure.exact_raw_cost(example.FLEET) == pytest.approx(cost_of_replacing_above(0.3 ** (1 / 0.6), 30, 70))


def test_the_loss_from_raw_scores_matches_its_closed_form():
    study, settings = (
        FleetStudy(false_alarm_cost=30, miss_cost=70),
        Settings({"vans": example.FLEET}, {}, [2000], 50, 0),
    )
    found = study.conclude(settings, {name: run(part, jobs=1) for name, part in study.experiments(settings).items()})
    assert found.ledger.holds
    assert not found.ledger.uncontrolled
    (raw,) = (row for row in found.derived if row["method"] == "raw")
    exact = cost_of_replacing_above(0.3 ** (1 / 0.6), 30, 70) - cost_of_replacing_above(0.3, 30, 70)
    assert abs(raw["mean"] - exact) < 4 * raw["mcse"]


def test_a_cost_of_zero_is_refused():
    with pytest.raises(InputError, match="miss_cost"):
        FleetStudy(miss_cost=0)
