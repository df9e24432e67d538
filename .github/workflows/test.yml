name: test
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: macos-15, seal: nono}
          - {os: ubuntu-24.04, seal: nono} # as it is installed
          - {os: ubuntu-24.04, seal: bubblewrap}
    name: ${{ matrix.os }}, ${{ matrix.seal }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      SEAL: ${{ matrix.seal }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Set up bubblewrap
        if: matrix.seal == 'bubblewrap'
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: The sample races
        run: python3 -m venv .venv && .venv/bin/pip install -q -e . && .venv/bin/pytest races/
      - name: The seal gives its proof
        if: ${{ !cancelled() }}
        run: |
          .venv/bin/pairmark doctor | tee "$RUNNER_TEMP/doctor"
          grep -qF "works ($SEAL" "$RUNNER_TEMP/doctor"
      - name: The tests
        if: ${{ !cancelled() }}
        run: python3 -m venv .venv && .venv/bin/pip install -q -e '.[test]' && .venv/bin/pytest -n logical
      - name: The sealing tests, the slow ones too
        if: ${{ !cancelled() }}
        env:
          PAIRMARK_TEST_REQUIRE: "1"
        # Ubuntu's bubblewrap is too old for overlays.
        run: >
          .venv/bin/pytest -n logical -k "$SEAL and not overlay"
          tests/integration/test_backends.py tests/integration/test_sandbox.py
          tests/integration/test_sealing.py tests/integration/test_sealing_by_default.py
