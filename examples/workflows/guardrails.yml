# Copy this to .github/workflows/. Commit fwbench.toml and reports/baseline.json beside your agent.
name: Guardrails

on:
  pull_request:

permissions: {}

concurrency:
  group: guardrails-${{ github.ref }}
  cancel-in-progress: true

jobs:
  guardrails:
    name: Guardrails
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # The virtualenv that `interpreter` in fwbench.toml names. No secret is needed.
      - run: python -m venv .venv && .venv/bin/pip install -r requirements.txt
      # Put the repository and the commit of your copy of fwbench here.
      - uses: OWNER/fwbench@COMMIT
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: fwbench-report
          path: reports/latest
