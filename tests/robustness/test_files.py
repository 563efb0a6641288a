from random import Random

import pytest

from tests.robustness import files


@pytest.mark.parametrize("target", files.TARGETS)
def test_a_mutated_file_gives_usable_settings_or_a_refusal(target):
    check, seeds, dice, accepted = files.TARGETS[target], files.seeds(target), Random(0), set()
    assert all(map(check, seeds))
    for _ in range(500):
        data = seeds[0]
        for _ in range(dice.randint(1, 3)):
            data = files.mutated(data, dice)
        accepted.add(check(data))

    assert accepted == {True, False}
