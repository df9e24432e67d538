"""Mining's test runs reuse bytecode and migrated databases, and never those of other code."""

import pytest
from runner_projects import use

MESSAGE = "Make add() return the sum of its arguments, not their difference"
MIGRATION = """\
import os
from django.db import migrations
from shop.start import FIRST

def fill(apps, editor):
    with open(os.environ["OUTSIDE"] + "/migrated", "a") as log:
        log.write("x")
    editor.execute(f"insert into item values ({FIRST.price})")

class Migration(migrations.Migration):
    operations = [migrations.RunSQL("create table item (price int)"), migrations.RunPython(fill)]
"""
SETTINGS = """\
INSTALLED_APPS = ["shop"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
"""
MANAGE = """\
import os
from django.core.management import execute_from_command_line
os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
execute_from_command_line()
"""
PRICE_TEST = """\
from django.db import connection
from django.test import TestCase

class Prices(TestCase):
    def test_the_first_item_has_its_price(self):
        self.assertEqual(connection.cursor().execute("select * from item").fetchall(), [({},)])
"""


@pytest.mark.thorough
def test_a_module_is_compiled_once_and_again_when_it_changes_but_keeps_its_size_and_time(repo):
    counted = "import warnings\nif 1 is 1: pass\n"  # compiling this gives a warning
    conftest = """\
import os, warnings
for name in ("calc.py", "steady.py"):
    os.utime(name, (0, 0))
with warnings.catch_warnings(record=True) as seen:
    warnings.simplefilter("always")
    import steady
with open(os.environ["OUTSIDE"] + "/runs", "a") as log:
    log.write("compiled " if seen else "cached ")
"""
    test = "from calc import add\n\ndef test_add():\n    assert add({}) == 5\n"
    code = "def add(a, b):\n    return a {} b\n"
    repo.commit(
        {"pytest.ini": "", "conftest.py": conftest, "steady.py": counted, "calc.py": code.format("-")}
    )
    repo.commit({"test_calc.py": test.format("5, 0")})
    repo.commit({"calc.py": code.format("+"), "test_calc.py": test.format("2, 3")}, MESSAGE)

    assert "Kept 1 of 1" in repo.pairmark("mine", "-n1").text
    first, *later = (repo.outside / "runs").read_text().split()
    assert (first, set(later)) == ("compiled", {"cached"})

    (repo.outside / "runs").unlink()
    repo.pytest("races", "--pairmark-agents=solution", "--pairmark-seal=false").assert_outcomes(passed=1)
    assert set((repo.outside / "runs").read_text().split()) == {"compiled"}  # a patch could poison a cache


@pytest.mark.thorough
def test_a_database_is_migrated_once_for_each_version_of_what_its_migrations_run(repo, monkeypatch):
    use(monkeypatch, "pytest@9")
    start = "class FIRST:\n    price = {}\n"
    files = {"manage.py": MANAGE, "settings.py": SETTINGS, "shop/migrations/0001_first.py": MIGRATION}
    repo.commit(
        {**files, "shop/__init__.py": "", "shop/migrations/__init__.py": "", "shop/start.py": start.format(1)}
    )
    repo.commit({"shop/tests.py": PRICE_TEST.format(1)})
    change = {"shop/start.py": start.format(2), "shop/tests.py": PRICE_TEST.format(2)}
    repo.commit(change, "Make the first item of a new shop cost 2, as the price list says")

    assert "Kept 1 of 1" in repo.pairmark("mine", "-n1", "--runs=3").text
    assert (repo.outside / "migrated").read_text() == "xx"
