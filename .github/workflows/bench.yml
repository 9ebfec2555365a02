name: Bench

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

# docs/contributing/weekly.md describes the jobs. None that can write runs a framework, and of those only `store` runs fwbench.
permissions: {}

concurrency:
  group: bench

defaults:
  run:
    shell: bash

env:
  BASELINE_PYTHON: "3.12"
  GAP_MINUTES: "30"

jobs:
  plan:
    name: List the environments and frameworks
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      matrix: ${{ steps.shards.outputs.matrix }}
      frameworks: ${{ steps.shards.outputs.frameworks }}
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
          matrix=$(fwbench shards --no-latest)
          frameworks=$(fwbench shards --histories)
          printf 'matrix=%s\nframeworks=%s\n' "$matrix" "$frameworks" >> "$GITHUB_OUTPUT"

  update:
    name: Measure the releases of ${{ matrix.name }}
    needs: plan
    runs-on: ubuntu-latest
    timeout-minutes: 330
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.frameworks) }}
    env:
      FRAMEWORK: ${{ matrix.name }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ env.BASELINE_PYTHON }}
      - run: python -m pip install .
      - run: .github/open-history.sh "$RUNNER_TEMP/history" "$FRAMEWORK"
      # It saves after each release. The step's limit is below the job's, which leaves time to hand that over.
      - id: update
        timeout-minutes: 300
        run: fwbench history update "$FRAMEWORK" --store "$RUNNER_TEMP/history" --gap-minutes "$GAP_MINUTES"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: history-${{ matrix.name }}
          path: ${{ runner.temp }}/history/${{ matrix.name }}.json
          overwrite: true

  # A job for each framework, so that a missing or refused file costs only its own week. They push in turn.
  store:
    name: Store the history of ${{ matrix.name }}
    needs: [plan, update]
    if: >-
      ${{ !cancelled() && needs.plan.result == 'success' &&
      (github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch) }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # to push the branch `history`
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix: ${{ fromJSON(needs.plan.outputs.frameworks) }}
    env:
      FRAMEWORK: ${{ matrix.name }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ env.BASELINE_PYTHON }}
      - run: python -m pip install .
      - run: .github/open-history.sh "$RUNNER_TEMP/history" "$FRAMEWORK"
      - uses: actions/download-artifact@v8
        with:
          name: history-${{ matrix.name }}
          path: ${{ runner.temp }}/offered
      # A framework's first history has no earlier one, and so no news.
      - id: accept
        working-directory: ${{ runner.temp }}
        run: |
          cp -R history before
          fwbench history accept "$FRAMEWORK" offered --store history | tee -a "$GITHUB_STEP_SUMMARY"
          if [ -f "before/$FRAMEWORK.json" ]; then
            fwbench history news "before/$FRAMEWORK.json" "history/$FRAMEWORK.json" --out history/news
          fi
      # One commit holds the measurements and their news, so that neither is kept without the other.
      - id: push
        working-directory: ${{ runner.temp }}/history
        run: |
          git add --all
          if ! git diff --cached --quiet; then
            git config user.name "github-actions[bot]"
            git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
            git commit --quiet --message "Update the history of $FRAMEWORK" --message "Measured by $RUN"
            gh auth setup-git
            git push --quiet origin HEAD:refs/heads/history
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          RUN: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}

  # Opens an issue for each file of `news/` that has none, whichever week the file is from.
  news:
    name: Open the releases' issues
    needs: store
    if: ${{ !cancelled() && needs.store.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      issues: write # to open them
    steps:
      - uses: actions/checkout@v5
        with:
          ref: history
          persist-credentials: false
      # An issue's first line names its file. Later lines quote frameworks, and anyone can open an issue.
      - id: news
        run: |
          shopt -s nullglob
          opened=$(gh api --paginate "repos/$GH_REPO/issues?state=all&per_page=100" |
            jq -r '.[] | select(.user.login == "github-actions[bot]") | .body // "" | [splits("\r?\n")][0]')
          body=$RUNNER_TEMP/body.md
          status=0
          for file in news/*.json; do
            mark="<!-- $file -->"
            if ! grep --quiet --line-regexp --fixed-strings -- "$mark" <<< "$opened"; then
              label=$(jq -r .label "$file")
              jq -r --arg mark "$mark" '$mark, .body' "$file" > "$body"
              gh label create "$label" --force --description "Opened by the scheduled bench"
              gh issue create --label "$label" --title "$(jq -r .title "$file")" --body-file "$body" || status=1
            fi
          done
          exit "$status"
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}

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
      whole: ${{ steps.merge.outputs.whole }}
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
        run: |
          shards=("$RUNNER_TEMP"/shards/*/report.json)
          status=0
          fwbench merge "${shards[@]}" --out merged || status=$?
          if [ "$status" -eq 0 ] && [ "${#shards[@]}" -eq "$(jq '.include | length' <<< "$MATRIX")" ]; then
            echo "whole=true" >> "$GITHUB_OUTPUT"
          fi
          [ "$status" -eq 0 ] || [ "$status" -eq 3 ]
        env:
          MATRIX: ${{ needs.plan.outputs.matrix }}
      - id: check
        run: |
          status=0
          fwbench check merged/report.json --summary summary.md || status=$?
          cat summary.md >> "$GITHUB_STEP_SUMMARY"
          echo "status=$status" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v7
        with:
          name: summary
          path: summary.md
          overwrite: true
      - uses: actions/upload-artifact@v7
        with:
          name: report
          path: merged/report.json
          overwrite: true
      - name: Fail on a regression or an error
        run: exit "$STATUS"
        env:
          STATUS: ${{ steps.check.outputs.status }}

  render:
    name: Render the site
    needs: [store, report]
    if: ${{ !cancelled() && needs.report.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      pages: read # to learn the site's address
    outputs:
      # `site` may be run again alone, in a later attempt than this job's.
      pages: pages-${{ github.run_attempt }}
      url: ${{ steps.address.outputs.url }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ env.BASELINE_PYTHON }}
      - run: python -m pip install .
      - run: .github/open-history.sh "$RUNNER_TEMP/history"
      # A lost shard or an `error` cell is not a framework's fault, so the site then shows the baseline.
      - if: needs.report.outputs.whole == 'true'
        uses: actions/download-artifact@v8
        with:
          name: report
          path: ${{ runner.temp }}/report
      # A repository without Pages answers with 404.
      - id: address
        run: |
          url=$(gh api "repos/$GH_REPO/pages" | jq -r 'select(.build_type == "workflow") | .html_url') || url=
          if [ -z "$url" ]; then
            echo "Pages is not set to GitHub Actions, so the site is only the artifact \`site\`." >> "$GITHUB_STEP_SUMMARY"
          fi
          echo "url=$url" >> "$GITHUB_OUTPUT"
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
      - id: render
        run: |
          fwbench site --store "$RUNNER_TEMP/history" --out site --base-url "$URL" \
            ${WHOLE:+--report "$RUNNER_TEMP/report/report.json"}
        env:
          URL: ${{ steps.address.outputs.url }}
          WHOLE: ${{ needs.report.outputs.whole }}
      - uses: actions/upload-artifact@v7
        with:
          name: site
          path: site
          overwrite: true
      # This action cannot overwrite, and a deployment refuses two artifacts of one name.
      - uses: actions/upload-pages-artifact@v5
        with:
          name: pages-${{ github.run_attempt }}
          path: site

  site:
    name: Publish the site
    needs: render
    if: >-
      ${{ !cancelled() && needs.render.result == 'success' && needs.render.outputs.url != '' &&
      (github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch) }}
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
          artifact_name: ${{ needs.render.outputs.pages }}

  issue:
    name: Report on the pinned releases
    needs: report
    if: >-
      ${{ !cancelled() && (needs.report.outputs.status == '1' || needs.report.outputs.status == '3') &&
      (github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch) }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      issues: write # to open or update the one issue of each kind
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: summary
      - id: issue
        run: |
          if [ "$STATUS" = 1 ]; then
            label=bench-regression title="The bench differs from its baseline"
          else
            label=bench-error title="The bench could not measure a pinned release"
          fi
          printf '\nMeasured by %s\n' "$RUN" >> summary.md
          gh label create "$label" --force --description "Opened by the scheduled bench"
          number=$(gh issue list --label "$label" --state open --limit 1 --json number --jq '.[].number')
          if [ -n "$number" ]; then
            gh issue edit "$number" --body-file summary.md
          else
            gh issue create --label "$label" --title "$title" --body-file summary.md
          fi
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
          RUN: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
          STATUS: ${{ needs.report.outputs.status }}
