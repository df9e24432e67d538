"""Whether a seal kept an agent or a check from working. That is never a contestant's loss."""

from collections.abc import Sequence

from ..errors import PairmarkError
from ..model import AgentResult, CheckResult
from ..sandbox import Refusal
from ..text import one_line


def excused_by_seal(
    result: AgentResult, withheld: Sequence[Refusal], *, is_cli: bool, changed_files: bool, saw_failure: bool
) -> AgentResult:
    """The result, as `unavailable` if the agent got nowhere for want of something that a key can allow.

    `saw_failure` says that one of its commands or tools failed.
    """
    crashed = result.status == "crashed" and not is_cli  # a CLI's crash is its own limit on turns or context
    if result.status == "unavailable" or (changed_files and not crashed):
        return result
    kinds = {"need"}
    if not is_cli:
        kinds.add("checkout")  # a CLI works on its tree's copy, but a command's program may lie there
    if crashed or saw_failure:
        kinds.add("host")
    reasons = [refusal.text for refusal in withheld if refusal.kind in kinds]
    if not reasons:
        return result
    detail = one_line(f"its seal kept it from working: {'; '.join(reasons)}", 2000)
    return result.but(status="unavailable", detail=detail)


def refuse_hindered_checks(results: Sequence[CheckResult], withheld: Sequence[Refusal]) -> None:
    """Raise PairmarkError if a check ran no test and failed for want of something that a key can allow.

    This is for the base and the solution: such a check would fail every patch.
    """
    stuck = [each.name for each in results if not (each.passed or each.excused or _ran_a_test(each))]
    reasons = texts_of([refusal for refusal in withheld if refusal.kind in ("need", "checkout")])
    if stuck and reasons:
        raise PairmarkError(f"check `{stuck[0]}` cannot work in its seal: {'; '.join(reasons)}")


def texts_of(withheld: Sequence[Refusal]) -> list[str]:
    return list(dict.fromkeys(refusal.text for refusal in withheld))


def _ran_a_test(result: CheckResult) -> bool:
    return any(not case.red for case in result.cases or ())
