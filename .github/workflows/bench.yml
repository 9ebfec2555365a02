name: Bench

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

# Only `site` and `issue` can write, and they run no code of this repository or of a framework.
permissions: {}

concurrency:
  group: bench

defaults:
  run:
    shell: bash

env:
  BASELINE_PYTHON: "3.12"

jobs:
  plan:
    name: List the environments
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      matrix: ${{ steps.shards.outputs.matrix }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ env.BASELINE_PYTHON }}
      - run: python -m pip install .
      - id: shards
        run: |
          matrix=$(fwbench shards)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  measure:
    name: ${{ matrix.name }}
    needs: plan
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ env.BASELINE_PYTHON }}
      - if: contains(matrix.args, 'temporal')
        uses: temporalio/setup-temporal@v0
      - run: python -m pip install .
      # `--check` reruns the cells that changed, while their environment is at hand.
      - id: measure
        run: |
          read -ra arguments <<< "$ARGS"
          fwbench run "${arguments[@]}" --check --out "shards/$NAME"
        env:
          ARGS: ${{ matrix.args }}
          NAME: ${{ matrix.name }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.name }}
          path: shards/*/report.json
          overwrite: true

  recall:
    name: Measure the known bugs
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ env.BASELINE_PYTHON }}
      - run: python -m pip install nox
      - run: nox -s recall

  report:
    name: Merge and check
    needs: [plan, measure]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      status: ${{ steps.check.outputs.status }}
      # `site` may be run again alone, in a later attempt than this job's.
      pages: pages-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ env.BASELINE_PYTHON }}
      - run: python -m pip install .
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      # Status 3 means that the report has `error` cells, which the next step reports.
      - id: merge
        run: fwbench merge "$RUNNER_TEMP"/shards/*/report.json --out site || test $? -eq 3
      - id: check
        run: |
          status=0
          fwbench check site/report.json --summary summary.md || status=$?
          cat summary.md >> "$GITHUB_STEP_SUMMARY"
          echo "status=$status" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v7
        with:
          name: summary
          path: summary.md
          overwrite: true
      # This action cannot overwrite, and a deployment refuses two artifacts of one name.
      - uses: actions/upload-pages-artifact@v5
        with:
          name: pages-${{ github.run_attempt }}
          path: site
      - name: Fail on a regression or an error
        run: exit "$STATUS"
        env:
          STATUS: ${{ steps.check.outputs.status }}

  site:
    name: Publish the report
    needs: report
    if: ${{ !cancelled() && needs.report.outputs.status != '' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      pages: write # to deploy the site
      id-token: write # to prove where the deployment comes from
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
        with:
          artifact_name: ${{ needs.report.outputs.pages }}

  issue:
    name: Report the regression
    needs: report
    if: ${{ !cancelled() && needs.report.outputs.status == '1' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      issues: write # to open or update the one issue
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: summary
      - id: issue
        run: |
          printf '\nMeasured by %s\n' "$RUN" >> summary.md
          gh label create "$LABEL" --force --description "Opened by the scheduled bench"
          number=$(gh issue list --label "$LABEL" --state open --limit 1 --json number --jq '.[].number')
          if [ -n "$number" ]; then
            gh issue edit "$number" --body-file summary.md
          else
            gh issue create --label "$LABEL" --title "The bench differs from its baseline" --body-file summary.md
          fi
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
          LABEL: bench-regression
          RUN: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
