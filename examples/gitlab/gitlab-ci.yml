defectbot:
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
  script:
    - python -I -m pip install --quiet git+https://github.com/OWNER/defectbot@main
    # The configuration is the target branch's. The .gitattributes are those of the merge request.
    - git show "$CI_MERGE_REQUEST_DIFF_BASE_SHA:.defectbot.yml" >/tmp/defectbot.yml 2>/dev/null || true
    - check="defectbot check --base $CI_MERGE_REQUEST_DIFF_BASE_SHA --config /tmp/defectbot.yml"
    - $check --format gitlab >gl-code-quality-report.json || true
    - $check
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
