package protection

import (
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// checkLinks reports each symbolic link or submodule at or above a watched path. A check never
// follows one, so a checkout would show files there that nothing evaluated or protects.
func (p *checker) checkLinks() {
	links := p.Head.Files.ListLinks()
	if len(links) == 0 {
		return
	}
	baseGlobs, headGlobs := listSettingsGlobs(p.Base.Settings), listSettingsGlobs(p.Head.Settings)
	var sourceGlobs []string
	for _, g := range p.Gates {
		baseGlobs, headGlobs = append(baseGlobs, listGateGlobs(g.BaseSpec)...), append(headGlobs, listGateGlobs(g.HeadSpec)...)
		if g.HeadSpec != nil {
			sourceGlobs = append(sourceGlobs, g.HeadSpec.RequiresRun...)
		}
	}
	for _, link := range links {
		finding := report.Finding{Code: report.DataInvalid, Severity: report.Error, Path: link,
			Message: "This is a symbolic link or a submodule at or above a path that a gate or the settings watch. A check never follows it, " +
				"so the files behind it are neither evaluated nor protected. Commit those files here instead."}
		switch wasWatched := change.CanMatchAtOrBelow(baseGlobs, link); {
		case wasWatched && !p.IsModified(link):
			finding.Severity = report.Warning
		case wasWatched || change.CanMatchAtOrBelow(headGlobs, link):
		case source.IsFile(p.Head.Files.Entry(link)) && change.CanMatchAtOrBelow(sourceGlobs, link):
			// A submodule's commit changes with its files, but a symbolic link does not.
			finding.Severity = report.Warning
			finding.Message = "This symbolic link is at or above a path in `requires_run`, so a change to the files behind it needs no run. Add its target to `requires_run`."
		default:
			continue
		}
		p.result.Add(finding.AddedIn(report.Revision1))
	}
}

func listSettingsGlobs(config *settings.Settings) (globs []string) {
	for _, glob := range slices.Concat(config.Contracts, config.AppendOnly, config.Frozen, settings.Globs{settings.Path}) {
		file, _, _ := strings.Cut(glob, "#/")
		// A glob that starts with ** watches files by name, and not a directory.
		if !strings.HasPrefix(file, "!") && !strings.HasPrefix(file, "**") {
			globs = append(globs, file)
		}
	}
	return globs
}

func listGateGlobs(spec *gate.Spec) []string {
	if spec == nil || spec.Retired {
		return nil
	}
	runFiles := spec.ListRunFiles("")
	globs := slices.DeleteFunc(spec.ListInputFiles(""), func(path string) bool { return slices.Contains(runFiles, path) })
	for i, path := range globs {
		if source.IsPattern(path) {
			globs[i] = source.ConvertToGlob(path)
		}
	}
	if spec.Runs != "" {
		globs = append(append(globs, spec.Runs), spec.ListRunFileGlobs()...)
	}
	return globs
}
