from textkit import word_count


def test_any_whitespace_separates_words():
    assert word_count(" one  two\nthree\t") == 3


def test_empty_text_has_no_words():
    assert word_count("") == 0
