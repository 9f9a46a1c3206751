import pytest

from sedtool.networks.member import _make_repeatable


@pytest.fixture(autouse=True)
def same_initial_weights():
    _make_repeatable(0)
