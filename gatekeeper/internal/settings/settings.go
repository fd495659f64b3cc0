// Package settings decodes the optional settings file, which lists the files that a repository protects.
package settings

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
)

// Path is the repository path of the settings file.
const Path = ".github/gatekeeper.yaml"

const (
	maxGlobs             = 1000
	maxProtectedBranches = 20
)

// Settings is the defaults merged with a repository's settings file.
type Settings struct {
	Contracts         Globs           `json:"contracts" doc:"Files that contain gates, in addition to gates.yaml."`
	AppendOnly        Globs           `json:"append_only" doc:"Files that may be added, but never edited, moved or removed, in addition to runs/**. A glob that starts with ! excludes files."`
	Frozen            Globs           `json:"frozen" doc:"Files that may not change, in addition to Gatekeeper's workflow. FILE#/key freezes one key of a YAML file."`
	Manifests         Globs           `json:"manifests" doc:"Files whose digests are verified, in addition to runs/**/*manifest*.json and **/SHA256SUMS."`
	Documents         Globs           `json:"documents" doc:"Markdown files whose marked numbers are checked, in addition to README.md."`
	Ratifiers         []string        `json:"ratifiers" doc:"Logins that may ratify. Empty means any maintainer or admin."`
	SelfRatify        bool            `json:"self_ratify" doc:"Whether a pull request's author may ratify it. The default is true."`
	ProtectedBranches []string        `json:"protected_branches" doc:"Branches, in addition to the default one, on which the check is required. Their commits count as checked when they are merged into another branch."`
	Recipient         string          `json:"recipient" doc:"The age public key to which tables are sealed."`
	Signers           seal.PublicKeys `json:"signers" doc:"The SSH public keys whose signatures on the ledger are accepted."`
	RerunWorkflow     string          `json:"rerun_workflow" doc:"File name of the workflow that regenerates a seed for /rerun-seed."`
}

// Default returns the settings of a repository that has no settings file.
func Default() *Settings {
	return &Settings{
		Contracts:  Globs{"gates.yaml"},
		AppendOnly: Globs{"runs/**"},
		Frozen:     Globs{".github/workflows/gatekeeper.yml"},
		Manifests:  Globs{"runs/**/*manifest*.json", "**/SHA256SUMS"},
		Documents:  Globs{"README.md"},
		SelfRatify: true,
	}
}

// globSetting is a setting whose value is a list of globs.
type globSetting struct {
	key   string
	globs *Globs
}

func (s *Settings) listGlobSettings() []globSetting {
	return []globSetting{{"contracts", &s.Contracts}, {"append_only", &s.AppendOnly}, {"frozen", &s.Frozen}, {"manifests", &s.Manifests}, {"documents", &s.Documents}}
}

// Decode decodes and validates a settings file. If there are findings, it returns the defaults.
func Decode(document *contract.Document) (*Settings, []report.Finding) {
	var findings []report.Finding
	addFinding := func(line int, message string) {
		findings = append(findings, report.Finding{Code: report.ContractInvalid, Severity: report.Error, Path: Path, Line: line, Message: message})
	}
	for _, diagnostic := range document.Diagnostics {
		addFinding(diagnostic.Line, diagnostic.Message)
	}
	s := &Settings{SelfRatify: true}
	if len(findings) == 0 && !document.Root.Is(contract.Null) {
		for _, problem := range append(strictjson.Decode(document.JSON(), s), s.validate()...) {
			addFinding(document.FindLine(problem.Pointer), problem.Message)
		}
	}
	if len(findings) > 0 {
		return Default(), findings
	}
	defaults := Default().listGlobSettings()
	for i, list := range s.listGlobSettings() {
		*list.globs = slices.Concat(*defaults[i].globs, *list.globs)
	}
	return s, nil
}

func (s *Settings) validate() []strictjson.Problem {
	var problems []strictjson.Problem
	for _, list := range s.listGlobSettings() {
		if len(*list.globs) > maxGlobs {
			return []strictjson.Problem{{Pointer: "/" + list.key, Message: fmt.Sprintf("`%s` exceeds the limit of %d globs. Use fewer, more general globs.", list.key, maxGlobs)}}
		}
		for i, glob := range *list.globs {
			if problem := validateGlob(glob, list.globs == &s.Frozen); problem != "" {
				problems = append(problems, strictjson.Problem{Pointer: fmt.Sprintf("/%s/%d", list.key, i), Message: fmt.Sprintf("`%s` in `%s` %s", glob, list.key, problem)})
			}
		}
	}
	for i, login := range s.Ratifiers {
		if login == "" || strings.ContainsAny(login, "@/ ") {
			problems = append(problems, strictjson.Problem{Pointer: fmt.Sprintf("/ratifiers/%d", i), Message: fmt.Sprintf("`%s` in `ratifiers` is not a login. List each user's login, without an @.", login)})
		}
	}
	for i, branch := range s.ProtectedBranches {
		if !fs.ValidPath(branch) || strings.ContainsAny(branch, "*?[~^: \\") || strings.HasPrefix(branch, "-") || i >= maxProtectedBranches {
			problems = append(problems, strictjson.Problem{Pointer: fmt.Sprintf("/protected_branches/%d", i),
				Message: fmt.Sprintf("`protected_branches` lists at most %d branches by name, without wildcards. Correct or remove `%s`.", maxProtectedBranches, branch)})
		}
	}
	// Neither value is quoted, in case it is a secret key.
	if s.Recipient != "" && seal.ValidateRecipient(s.Recipient) != nil {
		problems = append(problems, strictjson.Problem{Pointer: "/recipient", Message: "`recipient` must be an age public key, which starts with age1. `gatekeeper keygen` writes it."})
	}
	for i, signer := range s.Signers {
		if seal.ValidatePublicKey(signer) != nil {
			problems = append(problems, strictjson.Problem{Pointer: fmt.Sprintf("/signers/%d", i), Message: "Each of `signers` must be an SSH public key, such as ssh-ed25519 AAAA…. `gatekeeper keygen` writes it."})
		}
	}
	if name := s.RerunWorkflow; name != "" && (!fs.ValidPath(name) || strings.Contains(name, "/")) {
		problems = append(problems, strictjson.Problem{Pointer: "/rerun_workflow", Message: "`rerun_workflow` must be the name of a file in .github/workflows, such as regenerate.yml."})
	}
	return problems
}

// ListLoosenings describes each change by which next protects less than s.
func (s *Settings) ListLoosenings(next *Settings) []string {
	var loosenings []string
	nextLists := next.listGlobSettings()
	for i, list := range s.listGlobSettings() {
		for _, loosening := range list.globs.listLoosenings(*nextLists[i].globs) {
			loosenings = append(loosenings, fmt.Sprintf("`%s` %s", list.key, loosening))
		}
	}
	if len(s.Ratifiers) > 0 && len(next.Ratifiers) == 0 {
		loosenings = append(loosenings, "any maintainer may ratify")
	}
	for _, login := range next.Ratifiers {
		// This includes a previously empty list, because listed users need not be maintainers.
		if !slices.ContainsFunc(s.Ratifiers, func(existing string) bool { return strings.EqualFold(existing, login) }) {
			loosenings = append(loosenings, fmt.Sprintf("`%s` may ratify", login))
		}
	}
	for _, branch := range next.ProtectedBranches {
		if !slices.Contains(s.ProtectedBranches, branch) {
			loosenings = append(loosenings, fmt.Sprintf("the commits of `%s` count as checked", branch))
		}
	}
	if next.Recipient != s.Recipient {
		loosenings = append(loosenings, "tables are sealed to another `recipient`")
	}
	if !slices.Equal(next.Signers, s.Signers) {
		loosenings = append(loosenings, "the ledger has other `signers`")
	}
	if next.SelfRatify && !s.SelfRatify {
		loosenings = append(loosenings, "authors may ratify their own changes")
	}
	if s.RerunWorkflow != "" && next.RerunWorkflow != s.RerunWorkflow {
		loosenings = append(loosenings, fmt.Sprintf("`%s` no longer regenerates seeds", s.RerunWorkflow))
	}
	return loosenings
}
