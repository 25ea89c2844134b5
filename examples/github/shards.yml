name: defectbot, whole tree
on:
  schedule: [{cron: "0 3 * * 1"}]
  workflow_dispatch:
permissions: {contents: read}
env:
  DEFECTBOT: git+https://github.com/OWNER/defectbot@main  # pin a commit, so that every job runs the same one
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - run: pipx install "$DEFECTBOT"
      # Status 1 only means findings, which the merge reports.
      - run: defectbot check --shard "$SHARD/$SHARDS" --format json . > "$RUNNER_TEMP/$SHARD.json" || [ $? = 1 ]
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/${{ matrix.shard }}.json
  merge:
    needs: shard
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      - run: pipx install "$DEFECTBOT"
      - run: defectbot merge "$RUNNER_TEMP"/shards/*.json
