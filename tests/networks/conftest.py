import pytest

from sedtool.networks.fitting.member import _make_repeatable


@pytest.fixture(autouse=True)
def same_initial_weights():
    _make_repeatable(0)
