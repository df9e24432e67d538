from textkit import slugify


def test_acute_accent_is_dropped():
    assert slugify("Café society") == "cafe-society"


def test_other_accents_are_dropped_too():
    assert slugify("Crème brûlée à São Paulo") == "creme-brulee-a-sao-paulo"
