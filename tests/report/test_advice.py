import pytest

from support.made_up_run import cipher, edit, make

FIELD = {
    "none": cipher(1, authenticated=False, key_bits=0, tag_size=0, footprint=None),
    "aes-128-ctr": cipher(2, authenticated=False, tag_size=0),
    "cracked": cipher(10, standing="broken"),
    "short": cipher(20, key_bits=80),
    "novel": cipher(30, standardised=False),
    "solid": cipher(40, key_bits=192),
}


@pytest.mark.parametrize(
    ("limits", "headline"),
    [
        ({}, "Choose novel"),
        ({"standards_only": True}, "Choose solid"),
        ({"least_key_bits": 0}, "Choose short"),
        ({"least_key_bits": 0, "allow_broken": True}, "Choose cracked"),
        ({"least_key_bits": 256}, "No cipher to recommend"),
    ],
)
def test_the_fastest_within_the_limits_wins(tmp_path, analyse, limits, headline):
    assert analyse(make(tmp_path, FIELD), **limits).answer.headline == headline


@pytest.mark.parametrize(
    ("worse", "reason"),
    [
        (cipher(8, delay=-4 / 170), "spends clearly the least"),
        (cipher(3.9, standardised=False), "is a standard"),
        (cipher(3.9, tag_size=8), "has the longest tag"),
        (cipher(4.4), "lowest cipher time"),
    ],
)
def test_a_tie_in_round_trip_is_broken_and_explained(tmp_path, analyse, worse, reason):
    answer = analyse(make(tmp_path, {"worse": worse, "better": cipher(4)})).answer
    assert answer.headline == "Choose better"
    assert "cannot tell it apart from worse" in answer.sentences[0]
    assert reason in answer.sentences[1]


def test_a_python_plugin_is_labelled_wherever_it_is_ranked(tmp_path, analyse):
    report = analyse(make(tmp_path, {"mine": cipher(plugin="python", footprint=None)}))
    assert report.answer.headline == "Choose mine (Python)"
    assert list(report.printed[0].frame.label) == ["mine (Python)"]


def test_a_size_at_which_the_choice_loses_is_named(tmp_path, analyse):
    def slow_down(rows):
        slowed = (rows.contestant == "usual") & (rows["size"] == 64)
        return rows.assign(rtt_ns=rows.rtt_ns + 30_000 * slowed)

    make(tmp_path, {"usual": cipher(4), "other": cipher(20)}, sizes=(64, 128, 256, 512))
    edit(tmp_path / "samples.csv", slow_down)
    answer = analyse(tmp_path).answer
    assert answer.headline == "Choose usual"
    assert "At 64 bytes, other is clearly faster on at least one hop." in answer.sentences


def test_a_repeat_is_never_the_advice(tmp_path, analyse):
    report = analyse(make(tmp_path, {"aes": cipher(delay=0.1), "aes#2": cipher()}))
    assert report.answer.headline == "Choose aes"
    assert any("its own repeat" in warning for warning in report.warnings)
