package gatekeeper

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// ReadSettings returns the settings at a revision. Invalid settings are an error.
func ReadSettings(ctx context.Context, repo Repository, commit string) (*Settings, error) {
	loader := revision.NewLoader(repo)
	files, err := loader.ListFiles(ctx, commit)
	if err != nil {
		return nil, err
	}
	loadedRevision, err := loader.LoadSettings(ctx, files)
	if err != nil {
		return nil, err
	}
	if len(loadedRevision.SettingsErrors) > 0 {
		return nil, fmt.Errorf("%s: %s", settings.Path, loadedRevision.SettingsErrors[0].Message)
	}
	return loadedRevision.Settings, nil
}

// checkSettings reports invalid settings, and settings that protect less than the base's.
func checkSettings(c *change.Change) (result change.Result) {
	result.Add(c.Head.SettingsErrors...)
	// If this file were silently ignored, its author would assume that files are protected.
	if misnamed := strings.TrimSuffix(settings.Path, ".yaml") + ".yml"; c.Head.Files.Has(misnamed) {
		result.Add(report.Finding{Code: report.ContractInvalid, Severity: report.Error, Path: misnamed,
			Message: "Settings are read only from " + settings.Path + ", so this file has no effect. Rename it, or if it is a workflow, move it to .github/workflows."})
	}
	firstAdoption := !c.Base.Files.Has(settings.Path) && len(c.Base.Settings.Contracts.ListMatches(c.Base.Files)) == 0
	if firstAdoption || len(c.Head.SettingsErrors) > 0 {
		return result
	}
	loosenings := c.Base.Settings.ListLoosenings(c.Head.Settings)
	if len(c.Base.SettingsErrors) > 0 {
		loosenings = []string{"the base's settings are invalid, so what they protected is unknown"}
	}
	if len(loosenings) > 0 {
		result.Add(report.Finding{Code: report.SettingsLoosened, Severity: report.NeedsRatification, Path: settings.Path,
			Message: "The settings protect less than before: " + strings.Join(loosenings, "; ") + ". Revert that, or ask a maintainer to ratify it."})
	}
	return result
}

// AddPublicKeys returns content, a settings file that may be empty, with recipient as its
// `recipient` and signer added to its `signers`.
func AddPublicKeys(content []byte, recipient, signer string) ([]byte, error) {
	if _, err := ParseSettings(content); err != nil {
		return nil, err
	}
	document := contract.Parse(settings.Path, content)
	if len(document.Root.All()) == 0 {
		return bytes.TrimLeft(fmt.Appendf(bytes.TrimSpace(content), "\nrecipient: %s\nsigners: [%q]\n", recipient, signer), "\n"), nil
	}
	editor := contract.NewEditor(settings.Path, content)
	editor.Update("/recipient", document.Root.Get("recipient"), &contract.Node{Kind: contract.String, Text: recipient})
	appendListItem(editor, document, "signers", signer)
	return editor.Content()
}

// AddFrozenGlob returns content, a settings file that is not empty, with glob in its `frozen`.
func AddFrozenGlob(content []byte, glob string) ([]byte, error) {
	editor := contract.NewEditor(settings.Path, content)
	appendListItem(editor, contract.Parse(settings.Path, content), "frozen", glob)
	return editor.Content()
}

// appendListItem adds item to the top-level list called key, unless it has it.
func appendListItem(editor *contract.Editor, document *contract.Document, key, item string) {
	switch list := document.Root.Get(key); {
	case !list.Is(contract.List):
		editor.Update("/"+key, list, contract.ParseValue(fmt.Sprintf("[%q]", item)))
	case !slices.ContainsFunc(list.Entries, func(entry *contract.Entry) bool { return entry.Value.Scalar() == item }):
		editor.Append("/"+key, "", &contract.Node{Kind: contract.String, Text: item}, 0)
	}
}

// ParseSettings decodes the content of a settings file, which may be empty.
func ParseSettings(content []byte) (*Settings, error) {
	decodedSettings, findings := settings.Decode(contract.Parse(settings.Path, content))
	if len(findings) > 0 {
		return nil, fmt.Errorf("%s: %s", settings.Path, findings[0].Message)
	}
	return decodedSettings, nil
}

// ReadSigners returns the `signers` of the settings at a commit. Invalid settings do not stop the
// ledger, which must record the change that repairs them, and do not disable its signatures either.
func ReadSigners(ctx context.Context, repo Repository, commit string) (signers []string, err error) {
	loader := revision.NewLoader(repo)
	files, err := loader.ListFiles(ctx, commit)
	if err != nil {
		return nil, err
	}
	document, err := loader.LoadDocument(ctx, files, settings.Path)
	if document != nil {
		for _, entry := range document.Root.Get("signers").All() {
			signers = append(signers, entry.Value.Scalar())
		}
	}
	return signers, err
}
