"""Whether a patch's passing tests can be believed: planted tests that must fail run beside them."""

import secrets
from dataclasses import replace

from ..grading.cases import failing_cases, passing_ids
from ..model import Check, CheckResult
from ..runners.known import declares_tests
from ..runners.planted import planted_tests
from ..text import decode
from .base_checks import BaseChecks
from .layers import AppendedLayer
from .versions import CodeVersion, narrowed, preparing

_MOST_FILES = 3


def is_void(check: Check, base: BaseChecks, patch: CodeVersion, control: CodeVersion) -> bool:
    """Whether tests that must fail do not, when they are planted among those that failed on the base.

    They get a run of their own, whose exit code means nothing. Some projects never run such a test, and
    the `control`, which is the solution or else the base, shows that.
    """
    name = f"_{secrets.token_hex(4)}"
    texts = _texts_to_plant(patch, base.result_of(check), name)
    if not texts:
        return False

    def read(path: str) -> bytes | None:
        content = patch.read(path)
        return content and content + texts.get(path, "").encode()

    def run(planted: Check, version: CodeVersion) -> CheckResult:
        layers = [*version.layers, AppendedLayer(texts)]
        version = replace(version, layers=layers, folder=f"{version.folder}/planted", trees=[])
        return version.run([*preparing(check, base.checks, base.results), planted], [])[-1]

    planted = narrowed(patch.task, check, read, texts) or check
    on_patch = run(planted, patch)
    # A narrowed command may not find its runner, or may not load its tests.
    if planted is not check and not any(name in case.id for case in on_patch.cases or ()):
        planted, on_patch = check, run(check, patch)
    if passed := {test for test in passing_ids(on_patch.cases or ()) if name in test}:
        return not passed <= passing_ids(run(planted, control).cases or ())
    if failing_cases([on_patch]) or not on_patch.passed:
        return False
    return any(name in case.id for case in failing_cases([run(planted, control)]))


def _texts_to_plant(patch: CodeVersion, on_base: CheckResult, name: str) -> dict[str, str]:
    """By file. Where a build failed, the base names no test file, and the hidden ones serve."""
    failing = [case.file for case in failing_cases([on_base]) if case.file]
    texts: dict[str, str] = {}
    for path in dict.fromkeys([*failing, *patch.task.hidden_files()] if failing else []):
        source = decode(patch.read(path))
        if declares_tests(path, source) and (text := planted_tests(path, source, f"{name}_{len(texts)}")):
            texts[path] = text
        if len(texts) == _MOST_FILES:
            break
    return texts
