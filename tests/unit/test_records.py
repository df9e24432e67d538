"""A misspelt field is an error in code, and is ignored in a stored file."""

import pytest

from pytest_pairmark import AgentResult, Check, CheckResult, Event, Flag, Verdict
from pytest_pairmark.errors import PairmarkError


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Flag("policy", bar=True), "Flag has no field `bar`: did you mean `bars`"),
        (lambda: AgentResult(cost=1), "did you mean `cost_usd`"),
        (lambda: Check("test", "make", timout=5), "did you mean `timeout`"),
        (lambda: CheckResult("passed", logs=""), "did you mean `log`"),
        (lambda: Verdict("win", winer="a"), "did you mean `winner`"),
        (lambda: Event(kind="usage", output_token=1), "did you mean `output_tokens`"),
        (lambda: Flag("policy").but(bar=True), "did you mean `bars`"),
        (lambda: Flag("policy", "no", True, "more"), "takes 3 values without a name"),
        (lambda: Flag("policy", kind="other"), "got `kind` twice"),
    ],
)
def test_an_argument_that_fits_no_field_is_refused_by_name(build, message):
    with pytest.raises(PairmarkError, match=message):
        build()


def test_a_record_from_a_later_release_still_opens():
    assert Flag.model_validate_json('{"kind": "policy", "later": 1}') == Flag("policy")
