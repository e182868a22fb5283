"""A refusal says which option is at fault."""

import pickle

import pytest

from infotree.checking import Message, OptionError, Setting, check_count


def test_a_bad_parameter_is_named_in_a_field():
    with pytest.raises(OptionError, match=r"^max_depth must be a whole number") as caught:
        check_count("max_depth", -1, 0)
    assert caught.value.option == "max_depth"


def test_only_options_are_worded_again_even_in_another_process():
    advice = Message("Set ", Setting("decimal", ","), ".")
    error = pickle.loads(pickle.dumps(OptionError("'decimal={}' is unclear. ", advice)))
    assert (str(error), error.option) == ("'decimal={}' is unclear. Set decimal=','.", "decimal")
    flags = error.message.worded(lambda setting: f"--{setting.option} {setting.value}")
    assert flags == "'decimal={}' is unclear. Set --decimal ,."
