# Executes the pull request's code, so it has no secrets and a read-only token.
name: Predict

on:
  pull_request:
  merge_group:
  # push and workflow_dispatch generate the base's predictions. Remove them if no table has `at: base`.
  push:
    branches: ["main"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  predict:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Write each table under out/, at its `path` in the gate.
      - run: ./predict.sh out
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: gatekeeper-data
          path: out
          if-no-files-found: error
          overwrite: true
