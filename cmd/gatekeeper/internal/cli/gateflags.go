package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/scaffold"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// gateFlags contains the flags from which init and compare infer a gate.
type gateFlags struct {
	options    scaffold.Options
	labelsPath string
	// numbers has the value of each numeric flag.
	numbers map[string]*float64
}

func (f *gateFlags) registerFlags(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	flags.StringVar(&o.Label, "label", "", "the `COLUMN` of true labels or relevance grades")
	flags.StringVar(&o.Score, "score", "", "the `COLUMN` of predicted scores or numbers")
	flags.StringVar(&o.Prediction, "prediction", "", "the `COLUMN` of predicted classes or texts")
	flags.StringVar(&o.Value, "value", "", "the `COLUMN` of per-sample scores, such as passed")
	flags.StringVar(&o.Positive, "positive", "", "the `LABEL` of the positive class, if labels are not 0 and 1")
	flags.StringVar(&o.Query, "query", "", "the `COLUMN` of query ids, for a ranking")
	flags.StringVar(&o.Item, "item", "", "the `COLUMN` of ranked items")
	flags.StringVar(&f.labelsPath, "labels", "", "the `FILE` of labels, if the predictions do not have them")
	flags.StringSliceVar(&o.Keys, "id", nil, "the `COLUMNS` that identify a row (default: inferred from the column names)")
	flags.BoolVar(&o.InOrder, "in-order", false, "match rows by position, for a file without an ID column")
	flags.StringArrayVar(&o.Metrics, "metric", nil, "a metric, as `KIND[@K][:KEY=VALUE,...]` (repeatable; default: inferred)")
	flags.StringArrayVar(&o.Slices, "slice", nil, "also compare each group of this `COLUMN` (repeatable)")
	flags.StringVar(&o.Cluster, "cluster", "", "the `COLUMN` whose rows are not independent, such as a user id")
	flags.StringVar(&o.Direction, "direction", "", "whether a `higher|lower` --value is better (default higher)")
	f.numbers = map[string]*float64{
		"margin":   flags.Float64("margin", 0, "the largest significant `LOSS` that passes (default: 0.5% of today's value)"),
		"min":      flags.Float64("min", 0, "a hard minimum `VALUE` of the first metric"),
		"max":      flags.Float64("max", 0, "a hard maximum `VALUE` of the first metric"),
		"max-drop": flags.Float64("max-drop", 0, "a hard limit on the `LOSS` relative to the baseline, significant or not"),
	}
	cmd.MarkFlagsMutuallyExclusive("id", "in-order")
	cmd.MarkFlagsMutuallyExclusive("margin", "max-drop")
}

// parseNumbers validates the flags, and copies the numeric ones that are set to f.options.
func (f *gateFlags) parseNumbers(cmd *cobra.Command) error {
	o := &f.options
	for name, destination := range map[string]**float64{"margin": &o.Margin, "min": &o.Min, "max": &o.Max, "max-drop": &o.MaxDrop} {
		switch value := f.numbers[name]; {
		case !cmd.Flags().Changed(name):
		case math.IsNaN(*value) || math.IsInf(*value, 0) || *value < 0 && (name == "margin" || name == "max-drop"):
			return newUsageError("--%s must be a finite number, and a loss is not negative; got %v", name, *value)
		default:
			*destination = value
		}
	}
	if o.Direction != "" && o.Direction != "higher" && o.Direction != "lower" {
		return newUsageError("--direction must be higher or lower, not %q", o.Direction)
	}
	return nil
}

// virtualFiles is a source.Store of files that are not in git. Each path has content, or else a file on disk.
type virtualFiles struct {
	contents  map[string][]byte
	diskPaths map[string]string
}

func newVirtualFiles() *virtualFiles { return &virtualFiles{map[string][]byte{}, map[string]string{}} }

func (v *virtualFiles) snapshot() *source.Snapshot {
	entries, _ := v.Files(context.Background(), "")
	return source.New(v, entries)
}

func (v *virtualFiles) Files(context.Context, string) (map[string]source.Entry, error) {
	entries := map[string]source.Entry{}
	for path := range v.diskPaths {
		entries[path] = source.Entry{ID: path, Mode: 0o100644}
	}
	for path := range v.contents {
		entries[path] = source.Entry{ID: path, Mode: 0o100644}
	}
	return entries, nil
}

func (v *virtualFiles) Open(_ context.Context, path string) (io.ReadCloser, int64, error) {
	if content, ok := v.contents[path]; ok {
		return io.NopCloser(bytes.NewReader(content)), int64(len(content)), nil
	}
	info, err := os.Stat(v.diskPaths[path])
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, newUsageError("%s does not exist, or is not a regular file", v.diskPaths[path])
	}
	file, err := os.Open(v.diskPaths[path])
	return file, info.Size(), err
}

func (v *virtualFiles) OpenLFS(context.Context, string, int64) (io.ReadCloser, error) {
	return nil, usageError{errors.New("a file is a Git LFS pointer. Run `git lfs pull` first")}
}

func (v *virtualFiles) Prefetch(context.Context, []string) error { return nil }

// scoreGate scores gateYAML on the files. baseFiles may be nil. A gate that cannot be evaluated is a usage error.
func (v *virtualFiles) scoreGate(ctx context.Context, name, gateYAML string, baseFiles *source.Snapshot) (*report.Score, error) {
	v.contents[scaffold.ContractPath] = scaffold.WrapGate(gateYAML)
	result, err := gatekeeper.Score(ctx, gatekeeper.Sources{Head: source.Layers{Git: v.snapshot()}, Base: source.Layers{Git: baseFiles}}, name, nil)
	if err != nil {
		return nil, err
	}
	for _, finding := range result.Findings {
		if finding.Severity.IsBlocking() && finding.Code != report.GateFailed {
			return nil, newUsageError("the gate cannot be evaluated. %s", finding.Message)
		}
	}
	return result, nil
}
