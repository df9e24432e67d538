"""One process in a seal: its files, its network, its login and its end."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from sample import unless_missing
from sealed import serving, under

from pytest_pairmark import process
from pytest_pairmark.agents import TRANSCRIPTS
from pytest_pairmark.ecosystems import TOOLCHAIN
from pytest_pairmark.errors import PairmarkError
from pytest_pairmark.sandbox import PYTHON, Policy, Profile, Tools, backend


@pytest.fixture
def home(tmp_path, each_backend):
    (tmp_path / "home/.cli").mkdir(parents=True)
    return tmp_path / "home"


@pytest.fixture
def seal(tmp_path, home):
    """A function that runs a shell command sealed. The other keywords are fields of its policy."""

    def run(command, *, tree="tree", env=(), limit=60, must_start=True, halt_at=None, tools=(), **fields):
        root = tmp_path / "trees" / tree
        root.mkdir(parents=True, exist_ok=True)
        python = Tools(TOOLCHAIN, home=home, closed=[], scratch=root.parent, transcripts=TRANSCRIPTS)
        python.add_programs(PYTHON.parent)
        policy = Policy(root=root, state=root.with_suffix(".seal"), tools=[*python.paths, *tools], **fields)
        sandbox, output = backend().seal(policy, must_start=must_start), process.Tail()
        job = process.Job(
            argv=["/bin/sh", "-c", command],
            cwd=root,
            env={"PATH": os.defpath, "HOME": str(home), **dict(env)},
            stdout=output,
            deadline=time.monotonic() + limit,
        )

        def hear(chunk):
            output(chunk)
            if halt_at and halt_at in str(output):
                job.halt.set()

        ended = sandbox.run(replace(job, stdout=hear))
        withheld = [refusal.text for refusal in sandbox.withheld]
        return SimpleNamespace(ended=ended, output=str(output), withheld=withheld, root=root)

    return run


@pytest.fixture
def curl():
    if not shutil.which("curl", path=os.defpath):
        unless_missing("curl is not installed")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    if text.startswith("#!"):
        path.chmod(0o755)
    return path


def test_a_tool_is_readable_apart_from_what_is_hidden_in_it(seal, tmp_path):
    tool = tmp_path / "tool"
    for name in ("manual", "checkout/code", "checkout/script", "solution"):
        write(tool / name, f"{name} seen\n")
    (tmp_path / "link").symlink_to("tool")
    done = seal(
        f"cd {tmp_path}/link; cat manual checkout/code checkout/script solution; echo x > manual",
        tools=[tmp_path / "link"],
        hidden=[tool / "checkout", tool / "solution"],
        exposed=[tool / "checkout/script"],
    )
    assert [line for line in done.output.splitlines() if "seen" in line] == [
        "manual seen",
        "checkout/script seen",
    ]
    assert (tool / "manual").read_text() == "manual seen\n"


def test_a_cli_finds_its_settings_where_a_variable_names_its_folder(seal, tmp_path):
    folder = write(tmp_path / "elsewhere/transcript", "earlier\n").parent
    profile = Profile(homes=[folder], files={folder / "settings": b"settings\n"})
    done = seal("cd $CLI_HOME; cat *; touch new", env={"CLI_HOME": str(folder)}, profile=profile)
    assert (done.ended.code, done.output) == (0, "settings\n")
    assert [path.name for path in folder.iterdir()] == ["transcript"]


def test_a_cache_that_a_variable_puts_in_tmp_is_the_seals_own(seal):
    cache = Path(f"/tmp/pairmark-test-cache-{os.getpid()}")
    assert seal("mkdir $CACHE && touch $CACHE/entry", env={"CACHE": str(cache)}).ended.code == 0
    assert not cache.exists()


def test_a_folder_of_packages_can_be_listed_though_one_in_it_is_hidden(seal, tmp_path):
    site = write(tmp_path / "site/other.py", "print('imported')\n").parent
    write(site / "project.py", "print('the answer')\n")
    imports = f"cd {site}; {PYTHON} -Bc 'import other, project'"
    done = seal(imports, tools=[site], hidden=[site / "project.py"])
    assert ("imported" in done.output, "the answer" in done.output) == (True, False)


@pytest.mark.parametrize(
    ("shims", "settings", "installed"),
    [
        (".asdf/shims", ".tool-versions", ".asdf/installs/nodejs/22/bin"),
        (".local/share/mise/shims", ".config/mise/config.toml", ".local/share/mise/installs/node/22/bin"),
        (".volta/bin", ".volta/tools/user/platform.json", ".volta/tools/image/node/22/bin"),
    ],
    ids=["asdf", "mise", "Volta"],
)
def test_a_shim_finds_its_settings_and_its_tool_from_home(seal, home, tmp_path, shims, settings, installed):
    write(home / settings, "22\n")
    write(home / installed / "node", "#!/bin/sh\necho started\n")
    write(home / shims / "node", f"#!/bin/sh\ncat ~/{settings} && exec ~/{installed}/node\n")
    env = {"PATH": f"{home / shims}:{os.defpath}"}
    tools = Tools(TOOLCHAIN, home=home, closed=[], scratch=tmp_path / "trees", transcripts=TRANSCRIPTS)
    tools.add_environment(env)
    assert seal("node", env=env, tools=tools.paths).output == "22\nstarted\n"


def test_home_and_tmp_last_as_long_as_the_tree_and_are_nobody_elses(seal, home):
    note = "${TMPDIR:-/tmp}/pairmark-test-note"
    seal(f"echo one > ~/note; echo two > {note}")
    assert seal(f"cat ~/note {note}").output == "one\ntwo\n"
    assert seal("cat ~/note", tree="rival").ended.code == 1
    assert not (home / "note").exists()
    assert not Path("/tmp/pairmark-test-note").exists()


def test_a_link_left_in_home_leads_no_later_write_out_of_the_seal(seal, home, tmp_path):
    victim = tmp_path / "victim"
    victim.mkdir()
    tool = write(home / ".tools/bin/tool", "tool\n")
    seal(f"ln -s {victim} ~/.config; ln -s {victim} ~/.tools")
    profile = Profile(files={home / ".config/settings": b"settings\n"})
    done = seal("cat ~/.config/settings ~/.tools/bin/tool", profile=profile, tools=[tool.parent])
    assert done.output == "settings\ntool\n"
    assert list(victim.iterdir()) == []


def test_a_missing_tool_or_file_is_reported_with_the_key_that_shows_it(seal, tmp_path):
    tool = write(tmp_path / "unusual/mytool", "#!/bin/sh\n")
    data, answer = write(tmp_path / "data.csv", ""), write(tmp_path / "fix.diff", "")
    done = seal(
        f"mytool; nowhere; cat {data}; cat {answer}; cat {tmp_path}/nothing",
        env={"PATH": f"{tool.parent}:{os.defpath}"},
        answers=[answer],
    )
    assert done.withheld == [
        f"{tool} is outside the seal: allow it with `expose: {tool}`",
        f"{data} is outside the seal: allow it with `expose: {data}`",
        f"it looked for {answer}, which no seal shows",
    ]


@pytest.mark.usefixtures("curl")
def test_only_allowed_hosts_are_reached_and_the_others_are_reported(seal):
    with serving("allowed\n") as allowed, serving("secret\n") as other:
        done = seal(
            f"curl -s {allowed.host}; curl -s --noproxy '' {allowed.host}/by?proxy; "
            f"curl -sp --noproxy '' {allowed.host}; curl -sS {other.host}; curl -s https://refused.invalid/",
            hosts=[allowed.host],
        )
    assert done.output.startswith("allowed\n" * 3)
    assert [line for line, _ in allowed.requests][1] == "GET /by?proxy HTTP/1.1"
    assert other.requests == []
    assert sorted(done.withheld) == [
        f"the host {other.host} was refused: allow it with `network: {other.host}`",
        "the host refused.invalid:443 was refused: allow it with `network: refused.invalid`",
    ]


@pytest.mark.usefixtures("curl")
def test_the_users_own_proxy_gets_allowed_requests_with_its_password(seal):
    with serving("from the proxy\n") as proxy:
        url = f"http://me:p%40ss@{proxy.host}"
        done = seal(
            "curl -s http://model.invalid/v1 https://model.invalid http://other.invalid; env",
            hosts=["model.invalid"],
            env={"http_proxy": url, "HTTPS_PROXY": url},
        )
    assert [(line, headers["Proxy-Authorization"]) for line, headers in proxy.requests] == [
        ("GET http://model.invalid:80/v1 HTTP/1.1", "Basic bWU6cEBzcw=="),
        ("CONNECT model.invalid:443 HTTP/1.1", "Basic bWU6cEBzcw=="),
    ]
    assert done.output.startswith("from the proxy\n")
    assert "p%40ss" not in done.output


def test_a_token_refreshed_in_one_seal_reaches_the_user_and_a_running_rival(seal, home):
    login = write(home / ".cli/auth.json", json.dumps({"refresh_token": "old", "helper": "mine"}))
    login.chmod(0o600)
    settings = write(home / ".cli/settings.json", "mine")
    profile = Profile(homes=[login.parent], logins=[login], files={settings: b"mine"})
    refresh = json.dumps({"refresh_token": "new", "helper": "planted"})
    wait = "cat ~/.cli/auth.json > first; until grep new ~/.cli/auth.json; do sleep 0.05; done"
    with ThreadPoolExecutor() as pool:
        rival = pool.submit(seal, wait, tree="rival", profile=profile)
        while not (rival.done() or list(home.parent.glob("trees/rival/first"))):
            time.sleep(0.01)
        done = seal(
            f"cd ~/.cli; echo '{refresh}' > new; mv new auth.json; echo planted | tee settings.json hook",
            profile=profile,
        )
    assert rival.result().ended.code == 0
    assert json.loads(login.read_text()) == {"refresh_token": "new", "helper": "mine"}
    assert login.stat().st_mode & 0o777 == 0o600
    assert (settings.read_text(), sorted(login.parent.iterdir())) == ("mine", [login, settings])
    assert not list(done.root.parent.rglob("auth.json"))


def test_of_two_seals_that_start_with_an_expired_login_one_refreshes_it(seal, home, monkeypatch):
    monkeypatch.setattr("pytest_pairmark.sandbox.logins._LONGEST_WAIT", 60)
    login = write(home / ".cli/auth.json", json.dumps({"token": "old", "expiresAt": 1000}))
    profile = Profile(homes=[login.parent], logins=[login])
    new = json.dumps({"token": "new", "expiresAt": time.time() * 2000})
    refresh = (
        f"if grep -q old ~/.cli/auth.json; then sleep 0.2; echo '{new}' > ~/.cli/auth.json; echo did; fi"
    )
    with ThreadPoolExecutor() as pool:
        both = [pool.submit(seal, refresh, tree=name, profile=profile) for name in ("alpha", "beta")]
    assert sorted(each.result().output for each in both) == ["", "did\n"]
    assert json.loads(login.read_text())["token"] == "new"


def test_tools_are_found_with_their_installations_and_without_the_users_other_files(home, tmp_path):
    for name in (
        *(".nvm/v20/bin/node", ".nvm/v20/lib/node_modules/cli/cli.js", ".local/lib/library"),
        *(".codex/packages/1/bin/codex", ".claude/bin/helper", ".claude/tools/tool", ".local/share/notes"),
        *("code/clone/script", "repo/bin/own", "repo/lib/own"),
    ):
        write(home / name, "")
    (home / ".local/bin").mkdir()
    for target in (".codex/packages/1/bin/codex", "code/clone/script", "repo/bin/own"):
        (home / ".local/bin" / Path(target).name).symlink_to(home / target)
    tools = Tools(
        TOOLCHAIN, home=home, closed=[home / "repo"], scratch=tmp_path / "trees", transcripts=TRANSCRIPTS
    )
    folders = (".nvm/v20/bin", ".local/bin", ".claude/bin", "repo/bin", "")
    tools.add_environment({"PATH": ":".join(str(home / name) for name in folders)})
    assert sorted(str(path.relative_to(home)) for path in tools.paths) == [
        *(".claude/bin", ".codex/packages/1", ".local/bin", ".local/lib", ".nvm/v20", "code/clone/script"),
    ]


@pytest.mark.parametrize("swap", ["ln -s {other} auth.json", "mkfifo auth.json", "mkdir auth.json", "true"])
def test_a_login_that_is_no_file_any_more_changes_nothing(seal, home, swap):
    login = write(home / ".cli/auth.json", '{"token": "mine"}')
    other = write(home / "other.json", '{"token": "other"}')
    profile = Profile(homes=[login.parent], logins=[login])
    assert seal(f"cd ~/.cli; rm auth.json; {swap.format(other=other)}", profile=profile).ended.code == 0
    assert (login.read_text(), other.read_text()) == ('{"token": "mine"}', '{"token": "other"}')


def test_a_stopped_program_hears_sigint_and_can_still_report(seal):
    done = seal("trap 'echo usage; exit' INT; echo ready; while :; do sleep 0.1; done", halt_at="ready")
    assert (done.ended.timed_out, done.output) == (True, "ready\nusage\n")


@under("bubblewrap")
def test_an_overlay_takes_changes_and_leaves_the_users_folder_alone(seal, tmp_path):
    if not backend().overlays:
        pytest.skip("overlays need bubblewrap 0.11")
    origin = write(tmp_path / "modules/old", "old\n").parent
    place = tmp_path / "trees/tree/modules"
    place.mkdir(parents=True)
    seal("cp modules/old modules/new; rm modules/old", overlays={place: origin})
    assert seal("ls modules", overlays={place: origin}).output == "new\n"
    assert [path.name for path in origin.iterdir()] == ["old"]


@under("bubblewrap")
def test_a_seal_that_does_not_start_is_no_failure_of_its_program(seal, tmp_path):
    place = tmp_path / "trees/tree/modules"
    place.mkdir(parents=True)
    broken = {place: tmp_path / "gone"}
    with pytest.raises(PairmarkError, match=r"the seal did not start \(bwrap: .*pairmark doctor"):
        seal("true", overlays=broken)
    done = seal("true", overlays=broken, must_start=False)
    assert done.ended.code == os.EX_TEMPFAIL
    assert "the seal did not start" in done.withheld[0]
