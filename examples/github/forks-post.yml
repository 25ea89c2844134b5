# The second of the two. It may write, so it checks nothing out, and reads the saved review only as data.
name: defectbot comments
on: # zizmor: ignore[dangerous-triggers]
  workflow_run: {workflows: [defectbot], types: [completed]}
permissions: {}
concurrency:
  group: defectbot-comments-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}
jobs:
  post:
    if: contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-latest
    permissions: {actions: read, pull-requests: write}
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: defectbot
          path: ${{ runner.temp }}/saved
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: OWNER/defectbot/action@main
        with:
          post: ${{ runner.temp }}/saved/review.json
