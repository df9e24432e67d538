"""Invented runs with their stored files, for the tests of what people look at."""

from datetime import UTC, datetime, timedelta

from pytest_pairmark import verdict
from pytest_pairmark.model import (
    Attempt,
    Base,
    CheckResult,
    Citation,
    Duel,
    Event,
    FileChange,
    Flag,
    Gate,
    GateAgent,
    Opinion,
    Race,
    Rate,
    Run,
    Scores,
)
from pytest_pairmark.stats.standings import standings
from pytest_pairmark.store.upgrade import paid_calls_in

STARTED = datetime(2030, 5, 17, 9, 30, tzinfo=UTC)
HOSTILE = (
    '</script></text></pre><script>window.hacked=1</script><img src=x onerror="window.hacked=1">'
    " {{ 7*191 }} [link](http://127.0.0.1/) **bold** @someone | `tick` \x1b]0;title\x07\u202e"
)
DIFF = '''\
diff --git a/src/login.py b/src/login.py
index 1111111..2222222 100644
--- a/src/login.py
+++ b/src/login.py
@@ -10,4 +10,7 @@ class Login:
 def login(request):
     """Check the password."""
-    user = find(request.name)
+    # Five tries a minute, by address.
+    if limiter.count(request.address) > 5:
+        raise TooManyRequests("try again in a minute")
+    user = find(request.name.strip())
     return user.check(request.password)
'''


def store(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def check(folder, where, passed, log=None, name="test"):
    log = log or ("12 passed in 0.31s\n" if passed else "FAILED tests/test_login.py::test_limit\n")
    return CheckResult(
        status="passed" if passed else "failed",
        name=name,
        run="pytest -q",
        seconds=1.2,
        exit_code=int(not passed),
        log_file=store(folder, f"{where}/check.log", log),
        tests={"passed": 11 + passed, "failed": int(not passed)},
    )


def attempt(folder, where, agent, solved=True, diff=DIFF, said="I added a limiter.", **fields):
    where = f"{where}/{agent.encode().hex()[:40]}"
    steps = [("message", said), ("command", "pytest -q"), ("output", "12 passed"), ("edit", "src/login.py")]
    events = [Event(kind=kind, text=text, time=100 + 7 * at) for at, (kind, text) in enumerate(steps)]
    usual = {
        "kind": "cli",
        "cli": agent,
        "model": "model-1",
        "summary": said,
        "solved_reason": "test turned green" if solved else "it fails test",
        "files": [FileChange(path="src/login.py", added=4, removed=1)],
        "checks": [check(folder, where, solved is not False)],
        "diff": store(folder, f"{where}/patch.diff", diff),
        "patch": store(folder, f"{where}/exact.patch", "a key in the exact bytes"),
        "stdout": store(folder, f"{where}/stdout", "a key in the raw stream"),
        "events": store(folder, f"{where}/events.jsonl", "".join(e.model_dump_json() + "\n" for e in events)),
        "seconds": 35.0 * len(agent),
        "commands": len(agent) * 2,
        "context_tokens": 91_000 * len(agent),
        "output_tokens": 1_500 * len(agent),
        "cost_usd": 1.2 if agent == "claude" else None,
    }
    return Attempt(agent=agent, solved=solved, **usual | fields)


def opinion(judge, pick, agents, reason="It limits by address and says when to try again.", citations=None):
    quote = Citation(file="src/login.py", quote="raise TooManyRequests(", note="refuses", found="patch")
    scores = {
        agent: Scores(
            correctness=9 if agent == pick else 5,
            completeness=8,
            quality=7,
            safety=9,
            citations=(citations or [quote]) if agent == pick else [],
        )
        for agent in agents
    }
    return Opinion(
        judge=judge, kind="cli", pick=pick, reason=reason, confidence=0.8, scores=scores, order=agents
    )


def race(folder, task="login-limit", attempts=None, opinions=None, **fields):
    """By default claude wins on checks, and the judge codex dissents."""
    where = f"races/{task.encode().hex()[-40:]}-{fields.get('repeat', 1)}"
    if attempts is None:
        attempts = {"claude": {}, "codex": {"solved": False}}
    made = [attempt(folder, where, agent, **given) for agent, given in attempts.items()]
    duels = [duel(a, b, opinions) for index, a in enumerate(made) for b in made[index + 1 :]]
    usual = {
        "id": f"races/{task}.yaml::{task}[{fields.get('repeat', 1)}]",
        "prompt": "Add rate limiting to POST /api/login: five tries a minute for each address.",
        "brief": store(folder, f"{where}/brief.md", "The whole brief."),
        "folder": where,
        "base": Base(repo=".", name="shop", commit="4f2a9c1d" * 5, tree="0" * 40),
        "base_checks": [check(folder, where, False)] if made else [],
        "winner": verdict.race_winner(duels),
        "started": STARTED,
    }
    return Race(task=task, attempts=made, duels=duels, **usual | fields)


def duel(a, b, opinions):
    agents = [a.agent, b.agent]
    if opinions is None:
        opinions = [opinion(agent, agent, agents) for agent in agents] if a.available and b.available else []
    decided = verdict.decide(a, b, opinions)
    return Duel(agents=agents, opinions=verdict.with_dissent(opinions, decided), **dict(decided))


def run(folder, races, **fields):
    usual = {
        "id": "20300517-093000-000abcd",
        "started": STARTED,
        "finished": STARTED + timedelta(minutes=4),
        "seed": 4711,
        "versions": {"pairmark": "0.1.0"},
        "planned": [each.id for each in races],
        "standings": standings(races),
        "ledger": paid_calls_in(races),
    }
    return Run(races=races, folder=folder, **usual | fields)


def mixed_races(folder):
    """One race of each shape, by name."""
    unavailable = {"status": "unavailable", "detail": "Usage limit reached.", "files": [], "checks": []}
    flags = [Flag("looked-outside", "read the hidden tests"), Flag("check-config", "conftest.py", True)]
    shapes = {
        "win": {},
        "tie": {"attempts": {"claude": {}, "codex": {}}},
        "three": {
            "attempts": {"claude": {}, "codex": {"flags": flags}, "human": {"kind": "patch", "solved": False}}
        },
        "alone": {"attempts": {"claude": {"solved": None}}},
        "absent": {"attempts": {"claude": {}, "codex": unavailable | {"solved": None}}, "outcome": "error"},
        "broken": {"attempts": {}, "outcome": "error", "message": "codex is not installed: install it"},
        "unpaid": {"attempts": {}, "outcome": "skipped", "message": "the budget is spent"},
    }
    return {name: race(folder, name, **fields) for name, fields in shapes.items()}


def gate(message="codex is worse than its baseline", task="login-limit"):
    worse = GateAgent(agent="codex", tasks=9, before=0.9, now=0.2, p_value=0.016, worse=True, declined=[task])
    return Gate(mode="suite", outcome="failed", message=message, agents=[worse], new=[task])


def hostile_run(folder, races=1):
    """`HOSTILE` wherever a user, an agent or a judge can put text."""
    agents = [HOSTILE, "codex"]
    fields = {
        "said": HOSTILE,
        "model": HOSTILE,
        "solved_reason": HOSTILE,
        "diff": f"diff --git a/{HOSTILE}.py b/{HOSTILE}.py\n@@ -0,0 +1 @@ {HOSTILE}\n+x = '{HOSTILE}'\n",
        "files": [FileChange(path=f"{HOSTILE}.py", added=1, removed=0)],
        "flags": [Flag(HOSTILE, HOSTILE), Flag("looked-outside", HOSTILE)],
        "checks": [check(folder, "hostile", True, HOSTILE, HOSTILE)],
    }
    cited = [Citation(file=HOSTILE, quote=HOSTILE, note=HOSTILE, found="patch")]
    opinions = [opinion(HOSTILE, pick, agents, HOSTILE, cited) for pick in agents]
    attempts = {HOSTILE: fields, "codex": {"solved": False, "status": "crashed", "detail": HOSTILE}}
    texts = {"prompt": HOSTILE + "\ud800", "message": HOSTILE, "notes": [HOSTILE]}
    made = [race(folder, f"{HOSTILE}{number}", attempts, opinions, **texts) for number in range(races)]
    rates = [Rate(task=HOSTILE, outcome="failed", message=HOSTILE)]
    return run(folder, made, gate=gate(HOSTILE, HOSTILE), rates=rates)
