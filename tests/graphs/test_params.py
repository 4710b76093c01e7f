import numpy as np
import pytest

from mdidm import InputError
from mdidm._generators import GENERATORS
from mdidm._params import Param
from mdidm._perturbations import PERTURBATIONS

WHOLE, REAL = Param("n", "N", 1, 0, 9), Param("p", "P", 0.5)
FLAG, CHOICE = Param("on", "On", False), Param("kind", "Kind", "a", choices=("a", "b"))


def test_values_come_back_as_plain_types():
    checked = [WHOLE.check(np.int8(3)), REAL.check(2), FLAG.check(np.True_), CHOICE.check("b")]
    assert checked == [3, 2.0, True, "b"]
    assert [type(value) for value in checked] == [int, float, bool, str]


@pytest.mark.parametrize(
    ("param", "value", "expected"),
    [
        (WHOLE, 10, "n must be a whole number from 0 to 9"),
        (WHOLE, 1.5, "whole number"),
        (WHOLE, True, "whole number"),
        (REAL, float("nan"), "finite"),
        (REAL, 10**400, "finite"),
        (REAL, "1", "finite"),
        (FLAG, 1, "true or false"),
        (CHOICE, "c", "one of 'a', 'b'"),
    ],
)
def test_refusals(param, value, expected):
    with pytest.raises(InputError, match=expected):
        param.check(value)


@pytest.mark.parametrize(
    "entry", [*GENERATORS.values(), *PERTURBATIONS.values()], ids=lambda e: e.name
)
def test_registered_settings_can_be_drawn_as_widgets(entry):
    for param in entry.params:
        assert param.label and param.help
        assert param.check(param.default) == param.default
        if not isinstance(param.default, str | bool):
            low, high = param.usual
            assert -np.inf < param.low <= low <= param.default <= high <= param.high < np.inf
