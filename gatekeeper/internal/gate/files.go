package gate

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

const (
	runPlaceholder  = "{run}"
	seedPlaceholder = "{seed}"
)

// ExpandPath substitutes the directory of runPath for {run} and seed for {seed} in template.
func ExpandPath(template, runPath string, seed int) string {
	// {seed} is substituted first, because the run's directory name may contain a placeholder.
	seeded := strings.ReplaceAll(template, seedPlaceholder, strconv.Itoa(seed))
	return path.Clean(strings.ReplaceAll(seeded, runPlaceholder, path.Dir(runPath)))
}

// inputFile is a table or an array that the gate reads.
type inputFile struct {
	template string
	seeds    []int
	role     source.Role
	pins     Pins
	sealed   bool
	secrecy  source.Secrecy
	// allowsSet is set if the template may be a pattern or a directory.
	allowsSet bool
}

func (t *Table) toInput() inputFile {
	return inputFile{t.Path, t.Seeds, t.Role, t.SHA256, t.Sealed != nil, t.getSecrecy(), t.Sealed == nil}
}

func (s *Spec) newArrayInput(m *Metric, template string) inputFile {
	in := inputFile{template: s.ResolvePath(template), seeds: m.Seeds}
	// In a gate without runs, the arrays are the candidate files.
	if in.isRunFile() || s.Runs == "" && slices.Contains([]string{".npy", ".npz"}, strings.ToLower(path.Ext(template))) {
		in.role = source.Candidate
	}
	return in
}

func (in inputFile) newRef(runPath string, seed int) source.Ref {
	listed := slices.Contains(GetSeedsOrDefault(in.seeds), seed)
	// A single digest of a path with {seed} is that of the listed seed's file.
	pinned := in.pins.GetDigest(seed) != "" && (listed || in.pins.bySeed != nil || !strings.Contains(in.template, seedPlaceholder))
	// The author of a run names its directory, so that name never acts as a pattern.
	allowsSet := in.allowsSet && (!in.isRunFile() || !source.IsPattern(path.Dir(runPath)))
	return source.Ref{Path: ExpandPath(in.template, runPath, seed), Role: in.role, AllowsSet: allowsSet, Pinned: pinned, Diagnostic: !listed, Sealed: in.sealed, Secrecy: in.secrecy}
}

// NewRef returns the reference to the table's file for a run and a seed, which the gate need not list.
func (t *Table) NewRef(runPath string, seed int) source.Ref { return t.toInput().newRef(runPath, seed) }

// NewArrayRef is like Table.NewRef for one of m.Plan.Files.
func (s *Spec) NewArrayRef(m *Metric, template, runPath string, seed int) source.Ref {
	return s.newArrayInput(m, template).newRef(runPath, seed)
}

func (in inputFile) isRunFile() bool { return strings.Contains(in.template, runPlaceholder) }

func (s *Spec) listInputs() []inputFile {
	var inputs []inputFile
	for _, t := range s.Tables {
		if inputs = append(inputs, t.toInput()); t.Sealed != nil {
			inputs = append(inputs, inputFile{template: t.Sealed.IDs})
		}
	}
	for _, m := range s.Metrics {
		for _, file := range m.Plan.Files {
			inputs = append(inputs, s.newArrayInput(m, file))
		}
		if m.From != "" {
			inputs = append(inputs, m.newFromInput())
		}
	}
	return inputs
}

func (s *Spec) listRefs(runPath string, filter func(inputFile) bool) []source.Ref {
	var refs []source.Ref
	for _, in := range s.listInputs() {
		if filter(in) {
			for _, seed := range GetSeedsOrDefault(in.seeds) {
				refs = append(refs, in.newRef(runPath, seed))
			}
		}
	}
	return refs
}

// ListRefs returns the inputs of the run at runPath for the listed seeds, in the same order for every run.
func (s *Spec) ListRefs(runPath string) []source.Ref {
	return s.listRefs(runPath, func(inputFile) bool { return true })
}

// ListRunRefs is like ListRefs for the inputs whose template contains {run}.
func (s *Spec) ListRunRefs(runPath string) []source.Ref {
	return s.listRefs(runPath, inputFile.isRunFile)
}

func (s *Spec) listPaths(runPath string, filter func(inputFile) bool) []string {
	var paths []string
	for _, ref := range s.listRefs(runPath, filter) {
		paths = append(paths, ref.Path)
	}
	return sortUnique(paths)
}

func sortUnique(paths []string) []string {
	slices.Sort(paths)
	return slices.Compact(paths)
}

// ListFrozenFiles returns the paths of the inputs that locking the gate freezes, except floor files.
func (s *Spec) ListFrozenFiles() []string {
	return s.listPaths("", func(in inputFile) bool { return in.role == source.Frozen })
}

// Pins returns the pinned digests of frozen tables, by path.
func (s *Spec) Pins() map[string]string {
	pins := map[string]string{}
	for _, t := range s.Tables {
		for _, seed := range GetSeedsOrDefault(t.Seeds) {
			if pin := t.SHA256.GetDigest(seed); pin != "" && t.Role == source.Frozen {
				pins[ExpandPath(t.Path, "", seed)] = pin
			}
		}
	}
	return pins
}

// ListRunFiles returns the paths of the inputs whose template contains {run}, for the run at runPath.
func (s *Spec) ListRunFiles(runPath string) []string {
	return s.listPaths(runPath, inputFile.isRunFile)
}

// ListBaseFiles returns the paths of the inputs that are read from the base revision.
func (s *Spec) ListBaseFiles(runPath string) []string {
	return s.listPaths(runPath, func(in inputFile) bool { return in.role == source.Baseline })
}

// ListInputFiles returns the paths of all inputs of the run at runPath, except the run file.
func (s *Spec) ListInputFiles(runPath string) []string {
	return s.listPaths(runPath, func(inputFile) bool { return true })
}

// ListCandidateFiles returns the paths of the inputs that are neither frozen nor read from the base revision.
func (s *Spec) ListCandidateFiles(runPath string) []string {
	return s.listPaths(runPath, func(in inputFile) bool { return in.role == source.Candidate })
}

// ListSeedCandidates returns the candidate files for seed, which the gate need not list.
func (s *Spec) ListSeedCandidates(runPath string, seed int) []source.Ref {
	var refs []source.Ref
	for _, in := range s.listInputs() {
		if ref := in.newRef(runPath, seed); ref.Role == source.Candidate && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// ListRunFileGlobs returns globs that match the {run} files of any run and seed.
func (s *Spec) ListRunFileGlobs() []string {
	var globs []string
	for _, in := range s.listInputs() {
		if in.isRunFile() {
			globs = append(globs, in.listGlobs(s.getRunDirectoryGlob())...)
		}
	}
	return sortUnique(globs)
}

func (s *Spec) getRunDirectoryGlob() string {
	if path.Base(s.Runs) == "**" {
		return s.Runs
	}
	return path.Dir(s.Runs)
}

// ParseSeed returns the seed, listed or not, for which file is an input of the run at runPath.
func (s *Spec) ParseSeed(runPath, file string) (seed int, ok bool) {
	for _, in := range s.listInputs() {
		before, _, seeded := strings.Cut(in.template, seedPlaceholder)
		if !seeded || !in.isRunFile() {
			continue
		}
		first := len(ExpandPath(before+seedPlaceholder, runPath, 0)) - len("0")
		last := first
		if isPatternTemplate(before) {
			first, last = 0, len(file)
		}
		for start := first; start <= last; start++ {
			for end := start + 1; end <= len(file); end++ {
				number, err := strconv.ParseUint(file[start:end], 10, 32)
				if err != nil {
					break
				}
				if in.newRef(runPath, int(number)).Covers(file) {
					return int(number), true
				}
			}
		}
	}
	return 0, false
}
