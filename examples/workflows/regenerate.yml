# Executes the pull request's code in the context of the default branch. Do not give it secrets,
# a token with write permission, or a cache.
name: Regenerate

on:
  workflow_dispatch:
    inputs:
      commit:
        description: The commit that contains the run.
        required: true
      run:
        description: The path of the run file. It is empty for a gate without runs.
        required: false
      seeds:
        description: The seeds, separated by spaces.
        required: true

permissions:
  contents: read

# Otherwise that code could write the default branch's cache, regardless of `permissions`.
cache-mode: none

jobs:
  regenerate:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ inputs.commit }}
          persist-credentials: false
      # Write each seed's tables under out/, at their paths in the repository.
      - run: |
          for seed in $SEEDS; do
            ./generate.sh "$RUN" "$seed" out
          done
        env:
          RUN: ${{ inputs.run }}
          SEEDS: ${{ inputs.seeds }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: gatekeeper-seeds
          path: out
          if-no-files-found: error
