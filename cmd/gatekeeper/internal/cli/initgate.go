package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/scaffold"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
)

// gatePlanner plans the files of a locked gate. It scores the gate before anything is written, since
// fixing an invalid locked gate requires an amendment.
type gatePlanner struct {
	*initFlags
	workspace *workspace
	plan      initPlan
	// files has the gate's tables at the paths of layout, with the labels in plaintext.
	files  *virtualFiles
	layout scaffold.Layout
}

func (f *initFlags) planGate(ctx context.Context, w *workspace) (*initPlan, error) {
	p := &gatePlanner{initFlags: f, workspace: w, files: newVirtualFiles()}
	predictions := w.toRepositoryPath(f.predictionsPath)
	if err := w.validatePredictionsPath(ctx, predictions); err != nil {
		return nil, err
	}
	p.layout = scaffold.Layout{Candidate: predictions, Baseline: predictions, Labels: predictions}
	p.files.diskPaths[predictions], p.plan.stagedPaths = w.toDiskPath(predictions), []string{predictions}
	if f.gate.labelsPath != "" {
		p.layout.Labels = p.files.addDiskFile("labels", p.locateLabels())
	}
	g, err := scaffold.Infer(ctx, f.gate.options, p.files.snapshot(), predictions, p.layout.Labels)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(g.ValidateLimits(), p.planLabels(ctx, g), p.planReference(g.IsLog())); err != nil {
		return nil, err
	}
	measurement, err := p.files.scoreGate(ctx, g.Name, g.FormatMeasurement(p.layout.Labels, predictions, true), nil)
	if err != nil {
		return nil, err
	}
	g.SetMeasurement(measurement.Runs[0])
	baseFiles, err := w.loadBaseFiles(ctx, "")
	if err != nil && !errors.Is(err, git.ErrNoDefaultBranch) {
		return nil, err
	}
	plaintextLayout := p.layout
	plaintextLayout.Sealed = nil
	result, err := p.files.scoreGate(ctx, g.Name, g.Format(plaintextLayout), baseFiles)
	if err != nil {
		return nil, err
	}
	p.plan.summary = g.FormatSummary(predictions, result.Runs[0]) + "\n"
	return &p.plan, p.planContract(g)
}

func (w *workspace) validatePredictionsPath(ctx context.Context, path string) error {
	files, err := w.loadWorkingTree(ctx)
	switch {
	case err != nil:
		return err
	case !filepath.IsLocal(path):
		return newUsageError("%s is outside the repository. Move it into the repository, since each change commits a new version", path)
	case !w.hasFile(path):
		return newUsageError("%s does not exist. Set --from to the path of a predictions file", path)
	case !files.Has(path):
		return newUsageError("%s is not a file that git would commit. If git ignores it, run `%s` first", path, document.FormatCommand("git", "add", "--force", w.toArgumentPath(path)))
	}
	if protected, err := gatekeeper.IsProtected(ctx, files, path); protected || err != nil {
		return cmp.Or(err, newUsageError("%s is append-only or frozen, so no later change could replace it. Move it to another directory", path))
	}
	return nil
}

// locateLabels returns the disk path of --labels, which may be relative to --data.
func (p *gatePlanner) locateLabels() string {
	if inData := filepath.Join(p.dataDirectory, p.gate.labelsPath); p.dataDirectory != "" && pathExists(inData) {
		return inData
	}
	return p.workspace.toAbsolutePath(p.gate.labelsPath)
}

// planLabels decides where the frozen table is: sealed, in the data directory, in the user's own file, or in a new one.
func (p *gatePlanner) planLabels(ctx context.Context, g *scaffold.Gate) error {
	w, diskPath := p.workspace, p.files.diskPaths[p.layout.Labels]
	if (p.sealed || p.dataDirectory != "") && g.CandidateHasLabels {
		return newUsageError("%s has the column %s, so committing it would publish the labels. Remove that column", p.layout.Candidate, g.Label)
	}
	switch repositoryPath := w.toRepositoryPath(diskPath); {
	case p.sealed && len(g.Keys) == 0:
		return newUsageError("a sealed table needs public ids. Name their columns with --id")
	case p.sealed:
		sealed, err := w.planSealedTable(ctx, diskPath, g.Keys, g.Label)
		if err != nil {
			return err
		}
		p.layout.Sealed, p.plan.newFiles = &sealed.SealedTable, append(p.plan.newFiles, sealed.files...)
		return p.planFrozenWorkflows()
	case p.dataDirectory != "":
		dataDirectory, _ := filepath.Abs(p.dataDirectory)
		absolutePath, _ := filepath.Abs(diskPath)
		relativePath, _ := filepath.Rel(dataDirectory, absolutePath)
		digest, err := w.data.Digest(ctx, filepath.ToSlash(relativePath))
		if err != nil {
			return newUsageError("--labels must be a file in %s, the directory of --data", p.dataDirectory)
		}
		p.layout.Labels, p.layout.LabelsSHA256 = filepath.ToSlash(relativePath), digest.SHA256
	case p.gate.labelsPath != "" && filepath.IsLocal(repositoryPath) && repositoryPath != p.layout.Candidate:
		p.layout.Labels, p.plan.stagedPaths = repositoryPath, append(p.plan.stagedPaths, repositoryPath)
	default:
		content, err := g.EncodeLabels()
		if err != nil {
			return err
		}
		p.layout.Labels = p.addNewFile("labels.csv", content)
		return nil
	}
	p.files.diskPaths[p.layout.Labels] = diskPath
	return nil
}

func (p *gatePlanner) planReference(isLog bool) error {
	content, err := os.ReadFile(p.workspace.toDiskPath(p.layout.Candidate))
	name := path.Base(p.layout.Candidate)
	extension := path.Ext(name)
	if inner := path.Ext(strings.TrimSuffix(name, extension)); slices.Contains([]string{".gz", ".zst", ".bz2", ".zip"}, extension) {
		extension = inner + extension
	}
	if isLog {
		// A log's file name may name its task.
		extension = "/" + name
	}
	p.layout.Reference = p.addNewFile("reference"+extension, content)
	return err
}

// addNewFile plans a file called name beside the predictions, under a prefix if that exists. It returns the path.
func (p *gatePlanner) addNewFile(name string, content []byte) string {
	newPath := p.workspace.findUnusedPath(p.layout.Candidate, name)
	p.files.contents[newPath], p.plan.newFiles = content, append(p.plan.newFiles, plannedFile{newPath, content})
	return newPath
}

// planFrozenWorkflows freezes every workflow, since a new one could read the key.
func (p *gatePlanner) planFrozenWorkflows() error {
	content, err := os.ReadFile(p.workspace.toDiskPath(gatekeeper.SettingsPath))
	if err == nil {
		content, err = gatekeeper.AddFrozenGlob(content, ".github/workflows/**")
	}
	p.plan.editedFiles = append(p.plan.editedFiles, plannedFile{gatekeeper.SettingsPath, content})
	return err
}

func (p *gatePlanner) planContract(g *scaffold.Gate) error {
	if !p.workspace.hasFile(scaffold.ContractPath) {
		p.plan.newFiles = append(p.plan.newFiles, plannedFile{scaffold.ContractPath, scaffold.WrapGate(g.Format(p.layout))})
		return nil
	}
	content, err := os.ReadFile(p.workspace.toDiskPath(scaffold.ContractPath))
	if err != nil {
		return err
	}
	if content, err = gatekeeper.AppendGate(content, g.Name, g.Format(p.layout)); err != nil {
		return newUsageError("the gate cannot be added to %s: %w", scaffold.ContractPath, err)
	}
	p.plan.editedFiles = append(p.plan.editedFiles, plannedFile{scaffold.ContractPath, content})
	return nil
}
