// Package workflows contains the GitHub Actions workflows that run Gatekeeper.
package workflows

import (
	_ "embed"
	"strconv"
	"strings"
)

// Path is the path of the workflow in a repository. The default settings freeze it.
const Path = ".github/workflows/gatekeeper.yml"

var (
	//go:embed default.yml
	defaultYAML string
	//go:embed pull_request.yml
	pullRequestYAML string
)

// RenderDefault returns the workflow that a pull request cannot edit. It processes commands, and
// re-evaluates open pull requests when the rules on branch change.
func RenderDefault(branch string) []byte {
	return []byte(strings.Replace(defaultYAML, `["main"]`, "["+strconv.Quote(branch)+"]", 1))
}

// RenderSealed returns the default workflow with the key from Environment, which a merge queue's job may not use.
func RenderSealed(branch string) []byte {
	return []byte(strings.NewReplacer(
		"    runs-on:", "    environment: ${{ github.event_name != 'merge_group' && '"+Environment+"' || '' }}\n    runs-on:",
		"gatekeeper@v1\n", "gatekeeper@v1\n        with:\n          key: ${{ secrets.GATEKEEPER_KEY }}\n",
	).Replace(string(RenderDefault(branch))))
}

// RenderPullRequest returns the workflow for a repository that forbids pull_request_target.
func RenderPullRequest() []byte { return []byte(pullRequestYAML) }
