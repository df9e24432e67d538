"""JUnit XML in the shapes that runners give it."""

import io

import pytest

from pytest_pairmark.runners.junit import read_junit


def entry(name, inside="", group="g"):
    return f'<testcase classname="{group}" name="{name}">{inside}</testcase>'


FAILS = "<failure/>"


def read(tmp_path, *entries, exited_0=False):
    xml = io.BytesIO(f"<testsuite>{''.join(entries)}</testsuite>".encode())
    return read_junit(xml, "out.xml", tmp_path, tmp_path, exited_0)


@pytest.mark.parametrize(
    ("entries", "exited_0", "statuses"),
    [
        ([entry("TestMain", FAILS)], False, ["broken"]),
        ([entry("[build failed]", "<error/>")], False, ["broken"]),
        ([entry("initializationError", FAILS)], False, ["broken"]),
        ([entry("sums &quot;after all&quot; hook for adds", FAILS)], False, ["broken"]),
        ([entry("sums", FAILS), entry("sums &gt; adds", "<skipped/>")], False, ["broken", "skipped"]),
        ([entry("a", FAILS), entry("a", FAILS)], False, ["failed"]),
        ([entry("a", FAILS), entry("a")], True, ["passed"]),
        ([entry("a", FAILS), entry("a")], False, ["failed", "passed"]),
        ([entry("a", '<skipped type="todo"/>' + FAILS)], True, ["skipped"]),
    ],
)
def test_a_stand_in_a_retry_and_a_todo_are_no_failed_tests(tmp_path, entries, exited_0, statuses):
    assert [case.status for case in read(tmp_path, *entries, exited_0=exited_0).cases] == statuses


@pytest.mark.parametrize(
    "failure",
    [
        '<failure message="the sum is 42">a stack</failure>',
        '<failure message="Failed">the sum is 42</failure>',
        "<failure>\x1b[31mthe sum\x1b[0m is &#x1B;[1m42\x07</failure>",
    ],
)
def test_the_message_is_found_without_its_colours(tmp_path, failure):
    assert [case.message for case in read(tmp_path, entry("a", failure)).cases] == ["the sum is 42"]


def test_ill_formed_xml_is_named(tmp_path):
    assert read(tmp_path, "<testcase").problem.startswith("out.xml is ill-formed")
