name: defectbot
description: Comments on the C and C++ defects that a pull request introduces, without a build.

inputs:
  fail-on:
    description: The least severity that fails the step, of error, warning and note, or never.
    default: error
  fail-on-skip:
    description: With true, code that could not be analysed fails the step too.
    default: "false"
  config:
    description: The configuration's path on the base branch, if it is not .defectbot.yml.
    default: ""
  device:
    description: Where the model runs, of auto, cpu and cuda.
    default: auto
  sarif-file:
    description: Also write the findings to this file, as SARIF.
    default: ""
  max-comments:
    description: The most comments in a review. Further findings are listed in its summary.
    default: "25"
  save:
    description: Post nothing, and save the review to this file for another workflow.
    default: ""
  post:
    description: Check nothing, and post the review that was saved to this file.
    default: ""
  token:
    description: Fetches the history and posts the review.
    default: ${{ github.token }}

outputs:
  findings:
    description: The number of findings.
    value: ${{ steps.review.outputs.findings }}
  errors:
    description: How many of them are errors.
    value: ${{ steps.review.outputs.errors }}
  warnings:
    description: How many are warnings.
    value: ${{ steps.review.outputs.warnings }}
  notes:
    description: How many are notes.
    value: ${{ steps.review.outputs.notes }}
  skipped:
    description: The number of files and functions that could not be analysed.
    value: ${{ steps.review.outputs.skipped }}

# The current folder holds the pull request's files. Without -I, Python would import its `venv.py` or `pip.py`.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.13"
        update-environment: false

    - id: runtime
      name: Choose the runtime
      shell: bash
      env:
        DEVICE: ${{ inputs.device }}
        POST: ${{ inputs.post }}
      run: |
        runtime=cpu
        if [[ $DEVICE != cpu && -z $POST ]] && nvidia-smi --list-gpus >/dev/null 2>&1; then
          runtime=gpu
        fi
        echo "name=$runtime" >>"$GITHUB_OUTPUT"
        echo "digest=$(cksum <"$GITHUB_ACTION_PATH/requirements-$runtime.txt" | cut -d ' ' -f 1)" >>"$GITHUB_OUTPUT"

    - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/defectbot-downloads
        key: defectbot-downloads-${{ runner.os }}-${{ runner.arch }}-${{ steps.runtime.outputs.digest }}

    - if: inputs.post == ''
      uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .git/defectbot
        key: defectbot-analysis-${{ github.sha }}
        restore-keys: defectbot-analysis-

    - id: install
      name: Install defectbot
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        RUNTIME: ${{ steps.runtime.outputs.name }}
      run: |
        venv="$RUNNER_TEMP/defectbot-$RUNTIME"
        "$PYTHON" -I -m venv "$venv"
        python="$venv/bin/python"
        [[ -e $python ]] || python="$venv/Scripts/python.exe"
        install=("$python" -I -m pip install --quiet --no-deps --cache-dir "$RUNNER_TEMP/defectbot-downloads")
        "${install[@]}" --only-binary :all: --requirement "$GITHUB_ACTION_PATH/requirements-$RUNTIME.txt"
        "${install[@]}" --no-build-isolation "$GITHUB_ACTION_PATH/.."
        echo "python=$python" >>"$GITHUB_OUTPUT"

    - id: review
      name: Review the change
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        GITHUB_TOKEN: ${{ inputs.token }}
        FAIL_ON: ${{ inputs.fail-on }}
        FAIL_ON_SKIP: ${{ inputs.fail-on-skip }}
        CONFIG: ${{ inputs.config }}
        DEVICE: ${{ inputs.device }}
        SARIF: ${{ inputs.sarif-file }}
        MAX_COMMENTS: ${{ inputs.max-comments }}
        SAVE: ${{ inputs.save }}
        POST: ${{ inputs.post }}
      run: |
        [[ $FAIL_ON_SKIP == true ]] || FAIL_ON_SKIP=
        "$PYTHON" -I -m defectbot review --fail-on="$FAIL_ON" ${FAIL_ON_SKIP:+--fail-on-skip} \
          --device="$DEVICE" --max-comments="$MAX_COMMENTS" \
          ${CONFIG:+"--config=$CONFIG"} ${SARIF:+"--sarif=$SARIF"} ${SAVE:+"--save=$SAVE"} ${POST:+"--post=$POST"}
