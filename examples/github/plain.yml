name: defectbot
on: [pull_request, merge_group]
permissions: {contents: read, pull-requests: write}
concurrency: {group: "defectbot-${{ github.ref }}", cancel-in-progress: true}
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: OWNER/defectbot/action@main
