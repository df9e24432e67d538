from textkit import initials


def test_initials_are_capitals():
    assert initials("ada king byron") == "AKB"
