# Copy to .github/workflows/ in a repository that has Eyeshine at its root, and name your scenarios.
name: accuracy
on: [pull_request]
permissions:
  contents: read
env:
  SCENARIOS: quick empty

jobs:
  shards:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - run: pip install .
      - run: eyeshine validate $SCENARIOS --shard ${{ matrix.shard }}/2 --out shards/${{ matrix.shard }}
      - uses: actions/upload-artifact@v4
        with: {name: "shard-${{ matrix.shard }}", path: shards}

  judge:
    needs: shards
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: {ref: "${{ github.base_ref }}", path: base}
      - uses: actions/checkout@v4
        with: {path: change}
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - uses: actions/download-artifact@v4
        with: {pattern: "shard-*", merge-multiple: true, path: shards}
      - run: pip install ./base
      - run: eyeshine validate $SCENARIOS --out out/before || [ $? = 1 ]
      - run: pip install ./change
      - run: eyeshine merge shards/* --out out/after
      - run: eyeshine compare out/before out/after >> "$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: {name: report, path: out/after}
