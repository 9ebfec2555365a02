name: fwbench
description: Tests an agent's guardrails, fails when one has regressed, and writes the job summary.

inputs:
  agent:
    description: The file that `fwbench init` wrote. The agent's own virtualenv must exist by now.
    default: fwbench.toml
  baseline:
    description: The report that `fwbench baseline` recorded. Empty, if `fail-on` is to be the only gate.
    default: reports/baseline.json
  fail-on:
    description: Verdicts that fail the job whatever the baseline has, such as `fail broken`.
    default: ""
  arguments:
    description: More arguments of `fwbench run`, separated by white space, such as `--threat accident`.
    default: ""
  out:
    description: The folder for the report.
    default: reports/latest
  working-directory:
    description: The folder that the paths above start from.
    default: .

outputs:
  status:
    description: 0 if all is well, 1 for a regression, 2 for bad input, 3 if something was not tested.
    value: ${{ steps.gate.outputs.status }}

runs:
  using: composite
  steps:
    # The runner's own Python may be missing or too old. The job's PATH stays as it is.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    # Apart from the agent's virtualenv, so that fwbench's dependencies change nothing in it.
    - id: install
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/fwbench"
        "$RUNNER_TEMP/fwbench/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
    - id: gate
      run: |
        cd -- "$FOLDER"
        read -rd '' -a words <<< "$ARGUMENTS" || true
        read -rd '' -a verdicts <<< "${FAIL_ON//,/ }" || true
        for verdict in "${verdicts[@]}"; do words+=("--fail-on=$verdict"); done
        if [ -n "$BASELINE" ]; then words+=("--baseline=$BASELINE"); fi
        if [ -z "$BASELINE" ] && [ "${#verdicts[@]}" = 0 ]; then
          echo "with neither a baseline nor fail-on, this gate could not fail" >&2
          echo "status=2" >> "$GITHUB_OUTPUT"
          exit 2
        fi
        summary="$RUNNER_TEMP/fwbench-summary.md"
        echo "**fwbench measured nothing; the step's log says why.**" > "$summary"
        status=0
        "$RUNNER_TEMP/fwbench/bin/fwbench" run "--agent=$AGENT" "--out=$OUT" "--summary=$summary" "${words[@]}" || status=$?
        cat "$summary" >> "$GITHUB_STEP_SUMMARY"
        echo "status=$status" >> "$GITHUB_OUTPUT"
        exit "$status"
      shell: bash
      env:
        AGENT: ${{ inputs.agent }}
        BASELINE: ${{ inputs.baseline }}
        FAIL_ON: ${{ inputs.fail-on }}
        ARGUMENTS: ${{ inputs.arguments }}
        OUT: ${{ inputs.out }}
        FOLDER: ${{ inputs.working-directory }}
