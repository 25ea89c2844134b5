# Findings as code scanning alerts. GitHub shows those on changed lines; the job's summary has them all.
name: defectbot
on: pull_request
permissions: {}
jobs:
  scan:
    runs-on: ubuntu-latest
    permissions: {contents: read, security-events: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: OWNER/defectbot/action@main
        with:
          fail-on: never
          sarif-file: ${{ runner.temp }}/defectbot.sarif
      - uses: github/codeql-action/upload-sarif@8aad20d150bbac5944a9f9d289da16a4b0d87c1e # v4.36.2
        with:
          sarif_file: ${{ runner.temp }}/defectbot.sarif
          category: defectbot
          # The lines are those of the head commit, not of the merge that is checked out.
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}
