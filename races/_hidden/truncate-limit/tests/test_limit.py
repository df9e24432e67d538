from textkit import truncate


def test_the_ellipsis_counts_towards_the_limit():
    assert truncate("abcdefghij", 5) == "abcd…"
