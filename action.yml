name: Gatekeeper
description: Evaluate a pull request against locked gates, with every metric recomputed from the data.
branding:
  icon: lock
  color: gray-dark
inputs:
  github-token:
    description: The token that reads the repository and writes the commit status, the check run, the comment and the ledger.
    default: ${{ github.token }}
  data:
    description: The workspace directory with the external tables (those not in git).
    required: false
  base-data:
    description: "The workspace directory with the base revision's external tables (`at: base`)."
    required: false
  data-workflow:
    description: The file name of a workflow that generates tables and uploads them as the artifact `gatekeeper-data`.
    required: false
  key:
    description: The secret from `gatekeeper keygen`, which decrypts sealed tables and signs the ledger.
    required: false
  shard:
    description: The shard of the seeds to compute instead of a verdict, such as `2/4`.
    required: false
  shards:
    description: The workspace directory with all shard files, which are merged into the verdict.
    required: false
outputs:
  verdict:
    description: "`pass`, `blocked`, or `error` if the change could not be evaluated. Empty unless exactly one change was evaluated."
  report:
    description: The path of the JSON report.
  html-report:
    description: The path of the HTML report.
  shard:
    description: The path of the shard file computed for the input `shard`.
runs:
  using: docker
  image: Dockerfile
  args: [action]
