# Uses the action from this checkout, so that actionlint checks its metadata, inputs and outputs.
on: pull_request
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - id: defectbot
        uses: ./action
        with:
          {fail-on: never, config: a.yml, device: cpu, sarif-file: a.sarif, max-comments: 5, save: a, post: b, token: c}
      - run: echo "$COUNTS"
        env:
          COUNTS: >-
            ${{ steps.defectbot.outputs.findings }} ${{ steps.defectbot.outputs.errors }}
            ${{ steps.defectbot.outputs.warnings }} ${{ steps.defectbot.outputs.notes }}
            ${{ steps.defectbot.outputs.skipped }}
