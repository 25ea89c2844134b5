# The first of two workflows that comment on pull requests from forks. This one passes or fails, and cannot write.
name: defectbot
on: pull_request
permissions: {contents: read}
concurrency: {group: "defectbot-${{ github.ref }}", cancel-in-progress: true}
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: OWNER/defectbot/action@main
        with:
          save: ${{ runner.temp }}/review.json
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: defectbot
          path: ${{ runner.temp }}/review.json
          retention-days: 1
