name: Set up Gatekeeper
description: Installs the gatekeeper program of this release on Linux, macOS or Windows, and verifies its SHA-256.
branding:
  icon: lock
  color: gray-dark
runs:
  using: composite
  steps:
    - shell: bash
      env:
        RELEASES_URL: https://github.com/${{ github.action_repository }}/releases/download
      run: '"$GITHUB_ACTION_PATH/install"'
