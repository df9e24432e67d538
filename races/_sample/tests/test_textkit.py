from textkit import initials, slugify, truncate, word_count


def test_slugify_joins_words_with_dashes():
    assert slugify("Hello, World!") == "hello-world"


def test_truncate_leaves_short_text_alone():
    assert truncate("short", 10) == "short"


def test_word_count_counts_words():
    assert word_count("one two three") == 3


def test_initials_takes_first_letters():
    assert initials("Ada Byron") == "AB"
