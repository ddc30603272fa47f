# Copy to .github/workflows/ in your repository. Its requirements.txt must name Eyeshine, by a wheel or a
# git+https:// URL, and whatever your pipeline needs. Paths and modules are relative to the repository's root.
name: accuracy
on: [pull_request]
permissions:
  contents: read
env:
  SCENARIOS: quick empty  # built-in names, or your own files
  PROGRAM: ""  # your pipeline's command, such as python wrapper.py; build it in the steps that install
  PIPELINE: ""  # or for a Python factory: --pipeline package.module:Factory
  OPTIONS: ""  # others for `validate`, such as --frames 8bit

jobs:
  shards:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - run: pip install -r requirements.txt
      - run: eyeshine validate $SCENARIOS $OPTIONS $PIPELINE ${PROGRAM:+--program "$PROGRAM"} --shard ${{ matrix.shard }}/2 --out shards/${{ matrix.shard }}
      - uses: actions/upload-artifact@v6
        with: {name: "shard-${{ matrix.shard }}", path: shards}

  judge:
    needs: shards
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: {ref: "${{ github.base_ref }}", path: base}
      - uses: actions/checkout@v5
        with: {path: change}
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - uses: actions/download-artifact@v7
        with: {pattern: "shard-*", merge-multiple: true, path: shards}
      - run: pip install -r requirements.txt
        working-directory: change
      - run: eyeshine merge ../shards/* $PIPELINE ${PROGRAM:+--program "$PROGRAM"} --out ../out/after
        working-directory: change
      # The base branch may miss its limits. If it lacks a scenario or the pipeline, there is nothing to compare.
      # It keeps the change's Eyeshine, since another release's twin may give other frames.
      - run: sed -i '/eyeshine/Id' requirements.txt && pip install -r requirements.txt
        working-directory: base
        if: ${{ !cancelled() && hashFiles('base/requirements.txt') != '' }}
      - run: eyeshine validate $SCENARIOS $OPTIONS $PIPELINE ${PROGRAM:+--program "$PROGRAM"} --out ../out/before || [ $? -le 2 ]
        working-directory: base
        if: ${{ !cancelled() }}
      - run: eyeshine compare out/before out/after >> "$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() && hashFiles('out/before/results.json') != '' }}
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with: {name: report, path: out/after}
