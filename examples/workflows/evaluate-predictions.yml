# Gatekeeper reads a pull request as data and executes none of it. Do not add a step that does:
# this job's token has write permission.
name: Gatekeeper

on:
  pull_request_target:
    types: [opened, synchronize, reopened, edited]
  issue_comment:
    types: [created, edited, deleted]
  merge_group:
  push:
    branches: ["main"]
  workflow_run:
    workflows: [Predict]
    types: [completed]

permissions: {}

jobs:
  # Require the check named `gatekeeper`, which this job publishes, and not the job itself.
  evaluate:
    if: >-
      github.event_name != 'issue_comment' || github.event.issue.pull_request && (
        contains(github.event.comment.body, '/re') ||
        contains(github.event.comment.body, '/rat') ||
        contains(github.event.comment.body, '/evaluate') ||
        contains(github.event.comment.body, '/unseal') ||
        contains(github.event.changes.body.from, '/rat'))
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # GitHub replaces a pending job with the next one in its group, so each event type has its own group.
    concurrency:
      group: >-
        gatekeeper-${{ github.event_name }}-${{ github.event.comment && github.event.action }}-${{
        github.event.pull_request.number || github.event.issue.number || github.event.workflow_run.id || github.sha }}
    permissions:
      actions: read
      checks: write
      contents: write # for the gatekeeper-audit branch
      pull-requests: write
      statuses: write
    steps:
      - id: gatekeeper
        uses: OWNER/gatekeeper@v1
        with:
          data-workflow: predict.yml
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
