# A fork's token cannot write, so its pull request gets this job's result, summary and
# annotations, and no comment or `gatekeeper` check. A pull request can also edit this file.
name: Gatekeeper

on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions: {}

jobs:
  evaluate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency:
      group: gatekeeper-${{ github.event.pull_request.number || github.sha }}
    permissions:
      checks: write
      contents: write # for the gatekeeper-audit branch
      pull-requests: write
      statuses: write
    steps:
      - id: gatekeeper
        uses: OWNER/gatekeeper@v1
      # GitHub Enterprise Server does not support this version of upload-artifact.
      - if: >-
          !cancelled() && steps.gatekeeper.outputs.report &&
          (github.server_url == 'https://github.com' || endsWith(github.server_url, '.ghe.com'))
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: gatekeeper-report-${{ github.run_attempt }}
          path: |
            ${{ steps.gatekeeper.outputs.report }}
            ${{ steps.gatekeeper.outputs.html-report }}
