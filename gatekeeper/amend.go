package gatekeeper

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Proposal describes an amendment for ProposeAmendment to write.
type Proposal struct {
	// ID may be empty, and is then derived from Reason.
	ID, Reason string
	// Set has assignments POINTER=VALUE, where VALUE is YAML. Remove has pointers. Each starts at the gate.
	Set, Remove []string
	// Tables replaces frozen tables.
	Tables []TableReplacement
}

// TableReplacement is the new content of a frozen table.
type TableReplacement struct {
	Name string
	// FileName provides the extension of the new file.
	FileName string
	Content  []byte
}

// Amended is the result of writing one step of an amendment.
type Amended struct {
	ContractPath string
	// Files has the new content of the contract and of each new table, by path.
	Files     map[string][]byte
	Amendment report.Amendment
	// Findings has what a check will report about the step.
	Findings []report.Finding
}

// ReadFunc returns the content of a file in the working tree, whose line endings may differ from git's.
type ReadFunc func(path string) ([]byte, error)

// ProposeAmendment adds proposal to the locked gate called name in files.
func ProposeAmendment(ctx context.Context, files *source.Snapshot, read ReadFunc, name string, proposal Proposal) (*Amended, error) {
	tables := map[string][]byte{}
	amended, err := editGate(ctx, files, read, name, func(content []byte, definition *contract.Gate) ([]byte, error) {
		edits, err := parseEdits(proposal)
		if err != nil {
			return nil, err
		}
		for _, replacement := range proposal.Tables {
			path, tableEdits, err := planTableReplacement(files, definition, replacement)
			if err != nil {
				return nil, err
			}
			tables[path], edits = replacement.Content, append(edits, tableEdits...)
		}
		return amendment.WriteProposal(content, definition, proposal.ID, proposal.Reason, edits)
	})
	if err == nil {
		maps.Copy(amended.Files, tables)
	}
	return amended, err
}

// ApplyAmendment flips the proposal of the locked gate called name in files. baseFiles, if it is not nil, must have that proposal.
func ApplyAmendment(ctx context.Context, files, baseFiles *source.Snapshot, read ReadFunc, name string) (*Amended, error) {
	return editGate(ctx, files, read, name, func(content []byte, definition *contract.Gate) ([]byte, error) {
		if baseFiles != nil && definition.Proposal != nil {
			document, err := revision.NewLoader(nil).LoadDocument(ctx, baseFiles, definition.Path)
			if err != nil {
				return nil, err
			}
			if mergedGate := change.FindGate(document, definition.Pointer); mergedGate == nil || mergedGate.Proposal == nil || !mergedGate.Proposal.Value.Equal(definition.Proposal.Value) {
				return nil, errors.New("its proposal is not on the base yet. Merge it in a pull request of its own, fetch, and run this again")
			}
		}
		return amendment.WriteFlip(content, definition)
	})
}

func parseEdits(proposal Proposal) (edits []amendment.Edit, err error) {
	for _, assignment := range proposal.Set {
		pointer, text, ok := strings.Cut(assignment, "=")
		value := contract.ParseValue(text)
		if !ok || text == "" || value == nil {
			return nil, fmt.Errorf("%q is not POINTER=VALUE with a YAML value, such as /rules/RULE/bounds/METRIC/min=0.9", assignment)
		}
		edits = append(edits, amendment.Edit{Pointer: pointer, Value: value})
	}
	for _, pointer := range proposal.Remove {
		edits = append(edits, amendment.Edit{Pointer: pointer})
	}
	return edits, nil
}

// planTableReplacement returns a new path beside the table's file, and the edits that name and pin it.
func planTableReplacement(files *source.Snapshot, definition *contract.Gate, replacement TableReplacement) (newPath string, edits []amendment.Edit, err error) {
	var t *gate.Table
	if spec, _ := gate.Decode(definition.JSON()); spec != nil {
		t = spec.Table(replacement.Name)
	}
	switch {
	case t == nil || t.Role != source.Frozen:
		return "", nil, fmt.Errorf("it has no frozen table named %q", replacement.Name)
	case t.Sealed != nil:
		return "", nil, fmt.Errorf("table %s is sealed, and --table would commit the new one unencrypted. Run `gatekeeper seal` on it, and use --set /tables/%[1]s=ENTRY with the entry that it prints", t.Name)
	case !files.Has(t.Path):
		return "", nil, fmt.Errorf("table %s is not a single file in git, and --table would commit the new one. Put that where the old one is, and use --set for its `path` and `sha256`", t.Name)
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(replacement.Content))
	stem, _, _ := strings.Cut(path.Base(t.Path), ".")
	_, extension, _ := strings.Cut(replacement.FileName, ".")
	name := strings.TrimSuffix(regexp.MustCompile(`-[0-9a-f]{8}$`).ReplaceAllString(stem, "")+"-"+digest[:8]+"."+extension, ".")
	// The contract's own spelling of the directory may be relative to `working_directory`.
	directory := path.Dir(definition.Value.Get("tables").Get(t.Name).Get("path").Scalar())
	at := jsontext.Pointer("/tables").AppendToken(t.Name)
	return path.Join(path.Dir(t.Path), name), []amendment.Edit{
		{Pointer: string(at.AppendToken("path")), Value: &contract.Node{Kind: contract.String, Text: path.Join(directory, name)}},
		{Pointer: string(at.AppendToken("sha256")), Value: &contract.Node{Kind: contract.String, Text: digest}},
	}, nil
}

// editGate edits the contract of the locked gate called name, and verifies the result as a check would.
func editGate(ctx context.Context, files *source.Snapshot, read ReadFunc, name string, edit func([]byte, *contract.Gate) ([]byte, error)) (*Amended, error) {
	listedGate, err := findLockedGate(ctx, files, name)
	if err != nil {
		return nil, err
	}
	content, err := read(listedGate.Path)
	if err != nil {
		return nil, err
	}
	before := contract.Parse(listedGate.Path, content)
	editedBytes, err := edit(content, change.FindGate(before, listedGate.Pointer))
	if err != nil {
		return nil, input.Rejectf("%s was not amended: %v.", name, err)
	}
	amended := &Amended{ContractPath: listedGate.Path, Files: map[string][]byte{listedGate.Path: editedBytes}}
	transitions, findings := amendment.Compare(before, contract.Parse(listedGate.Path, editedBytes))
	for _, transition := range transitions {
		if transition.Amendment == nil {
			continue
		}
		amended.Amendment = *transition.Amendment
		if spec, _ := gate.Decode(listedGate.JSON()); listedGate.Scored && spec != nil {
			_, problems := decodeAmendedGate(&change.Gate{Transition: transition, BaseSpec: spec})
			findings = append(findings, problems...)
		}
	}
	for _, finding := range findings {
		if finding.Severity == report.Error {
			return nil, input.Rejectf("%s was not amended, because a check would block the result. %s", name, finding.Message)
		}
		if finding.Severity != report.Warning {
			amended.Findings = append(amended.Findings, finding)
		}
	}
	return amended, nil
}

func findLockedGate(ctx context.Context, files *source.Snapshot, name string) (*contract.Gate, error) {
	_, gates, err := listGates(ctx, revision.NewLoader(nil), files)
	if err != nil {
		return nil, err
	}
	var names []string
	var matches []*contract.Gate
	for _, g := range gates {
		if names = append(names, g.Name); g.Name == name {
			matches = append(matches, g)
		}
	}
	switch {
	case len(matches) == 0:
		return nil, input.Rejectf("There is no gate named %.200q. The gates are: %.2000s.", name, cmp.Or(strings.Join(names, ", "), "none"))
	case len(matches) > 1:
		return nil, input.Rejectf("Both %s and %s have a gate named %s. Edit the contract manually.", matches[0].Path, matches[1].Path, name)
	case !matches[0].Locked:
		return nil, input.Rejectf("%s is a draft, which needs no amendment. Edit %s directly.", name, matches[0].Path)
	}
	return matches[0], nil
}

// AppendGate returns content, a contract, with one more entry in `gates`. gateYAML is that entry, starting with its name.
func AppendGate(content []byte, name, gateYAML string) ([]byte, error) {
	before, editor := contract.Parse("", content), contract.NewEditor("", content)
	if before.Root.Get("gates").Get(name) != nil || slices.ContainsFunc(before.Gates, func(g *contract.Gate) bool { return g.Name == name }) {
		return nil, fmt.Errorf("it already has a gate named %s. Choose another with --name", name)
	}
	if before.Root.Get("working_directory") != nil {
		gateYAML = strings.Replace(gateYAML, "\n", "\n  working_directory: .\n", 1)
	}
	if before.Root.Get("gates") == nil {
		editor.AppendText("", "gates:\n  "+strings.ReplaceAll(strings.TrimSpace(gateYAML), "\n", "\n  "))
	} else {
		editor.AppendText("/gates", gateYAML)
	}
	editedBytes, err := editor.Content()
	if err != nil {
		return nil, err
	}
	_, findings := amendment.Compare(before, contract.Parse("", editedBytes))
	if i := slices.IndexFunc(findings, func(f report.Finding) bool { return f.Severity.IsBlocking() }); i >= 0 {
		return nil, errors.New(strings.TrimSuffix(findings[i].Message, "."))
	}
	return editedBytes, nil
}
