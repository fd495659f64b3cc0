# Runs the program instead of the container, on any runner. It posts no scorecard, writes no ledger
# and enforces no query budget, and a pull request can edit this workflow.
name: Check gates

on:
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/gatekeeper/setup@v1
      - run: gatekeeper check --redact --base "origin/$GITHUB_BASE_REF" --head "$HEAD_SHA"
        shell: bash
        env:
          HEAD_SHA: ${{ github.event.pull_request.head.sha }}
