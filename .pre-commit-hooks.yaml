- id: defectbot
  name: defectbot
  description: Finds the C and C++ defects that a change introduces, without a build.
  entry: defectbot hook
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  # One process reads the change and loads the model once.
  require_serial: true
  # pre-commit hides what a passing hook prints, and warnings and skips pass.
  verbose: true
  minimum_pre_commit_version: "3.2.0"
