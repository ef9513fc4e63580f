import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments.config.files import SHIPPED, load_study
from experiments.frames import frame_plan
from stimuli.errors import UserError

THESIS = [(period, step / 10) for period in (100, 200) for step in range(11)]


@pytest.mark.parametrize("hz", [100, 99.9, 200, 300])
def test_the_thesis_table_is_exact_at_multiples_of_100_hz(hz):
    for (period, duty), cycle in zip(THESIS, frame_plan(THESIS, hz, "exact"), strict=True):
        assert (cycle.period_ms, cycle.weight_a) == (period, duty)
        assert cycle.frames == period * round(hz, -2) / 1000


@pytest.mark.parametrize("hz", [60, 120, 144, 240, 99])
def test_other_rates_are_refused_with_rows_and_remedies(hz):
    with pytest.raises(UserError) as refusal:
        frame_plan(THESIS, hz, "exact")
    message = str(refusal.value)
    assert "row 2: period 100 ms, duty 0.1" in message
    assert "row 1:" not in message  # a lone face has no duration to get wrong
    assert "100, 200, 300, 500 Hz" in message
    assert "timing: nearest" in message


def test_nearest_at_60_hz_makes_duty_a_tenth_into_two_levels():
    short, long = frame_plan([(100, 0.1), (200, 0.1)], 60, "nearest")
    assert (short.weight_a, short.period_ms) == (1 / 6, 100)
    assert (long.weight_a, long.period_ms) == (1 / 12, 200)


def test_nearest_records_the_period_that_is_shown():
    plan = frame_plan(THESIS, 144, "nearest")
    assert {cycle.frames for cycle in plan} == {14, 28}
    assert plan[0].period_ms == pytest.approx(14 / 144 * 1000)
    assert frame_plan([(200, 0.3)], 144, "nearest")[0].frames == 29


@pytest.mark.parametrize("hz", [60, 120, 240])
def test_the_any_display_table_is_exact_in_sixths(hz):
    rows = [(r.period_ms, r.duty) for r in load_study(SHIPPED / "de-any-display.yaml").rows]
    assert frame_plan(rows, hz, "nearest") == frame_plan(rows, hz, "exact")


@given(st.floats(2, 1000), st.integers(0, 100), st.floats(30, 500))
def test_nearest_is_symmetric_close_and_loses_no_face(period, percent, hz):
    duty = percent / 100
    cycle, mirror, half = frame_plan([(period, w) for w in (duty, 1 - duty, 0.5)], hz, "nearest")
    assert (cycle.frames_a, cycle.frames_b) == (mirror.frames_b, mirror.frames_a)
    assert half.frames_a == half.frames_b
    assert (cycle.frames_a > 0, cycle.frames_b > 0) == (duty > 0, duty < 1)
    assert cycle.frames == 2 or abs(cycle.frames - period * hz / 1000) <= 1 + 1e-9
    lone_frame = min(cycle.frames_a, cycle.frames_b) == 1
    assert lone_frame or abs(cycle.frames_a - duty * cycle.frames) <= 0.5 + 1e-6
