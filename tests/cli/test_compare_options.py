"""What `compare` refuses before it asks a controller."""

import pytest


@pytest.mark.parametrize("name", ["tiem", "time,qos"])
def test_an_ignored_field_must_exist(here, name):
    assert f"there is no field `{name}`" in here.run(f"compare --ignore {name}", 2).stderr
