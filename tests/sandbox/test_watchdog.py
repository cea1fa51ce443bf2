from rlgrade.sandbox.watchdog import TICK, _Allowance

TICKS = int(3 / TICK)


def test_waiting_for_a_turn_on_a_busy_machine_costs_nothing():
    allowance, call = _Allowance(seconds=1), object()
    starved = [allowance.spent(0.0, call, asleep=False) for _ in range(TICKS)]
    already_replied = [allowance.spent(0.0, object(), asleep=True) for _ in range(TICKS)]
    assert not any(starved + already_replied)


def test_sleeping_through_a_call_counts():
    allowance, call = _Allowance(seconds=1), object()
    assert any(allowance.spent(0.0, call, asleep=True) for _ in range(TICKS))
