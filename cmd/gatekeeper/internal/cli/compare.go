package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/scaffold"
	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/comment/html"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func newCompareCommand() *cobra.Command {
	var f gateFlags
	var out outputFlags
	cmd := &cobra.Command{
		Use:   "compare BASELINE CANDIDATE",
		Short: "Compare two files of predictions, row by row",
		Long: "Prints each metric's paired change, its confidence interval, and whether it is significant. It needs no repository.\n\n" +
			"Exit codes: 0 no significant drop past the margin, 1 such a drop, 2 usage error, 3 could not evaluate.",
		Example: "  gatekeeper compare old.csv new.csv --label y --score p\n  gatekeeper compare old.jsonl new.jsonl --value passed",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.parseNumbers(cmd); err != nil {
				return err
			}
			result, err := f.compareFiles(cmd.Context(), args[0], args[1])
			if err != nil {
				return toUsageError(err)
			}
			err = out.printResult(cmd.OutOrStdout(), result, func(withFigures bool) document.Document {
				if withFigures {
					return comment.BuildComparison(result, comment.Options{Figures: html.BuildRunFigures})
				}
				return comment.BuildComparison(result, comment.Options{})
			})
			if result.Verdict != report.Passed {
				return cmp.Or(err, errBlocked)
			}
			return err
		},
	}
	f.registerFlags(cmd)
	out.registerFlags(cmd)
	return cmd
}

// addDiskFile adds the file at diskPath as ROLE/NAME, and returns that path.
func (v *virtualFiles) addDiskFile(role, diskPath string) string {
	path := role + "/" + regexp.MustCompile(`[{}*\\]`).ReplaceAllString(filepath.Base(diskPath), "_")
	v.diskPaths[path] = diskPath
	return path
}

func (f *gateFlags) compareFiles(ctx context.Context, baselinePath, candidatePath string) (*report.Score, error) {
	files := newVirtualFiles()
	layout := scaffold.Layout{Baseline: files.addDiskFile("baseline", baselinePath), Candidate: files.addDiskFile("candidate", candidatePath)}
	labelsPath := cmp.Or(f.labelsPath, baselinePath)
	if label := f.options.Label; f.labelsPath == "" && label != "" {
		if baseline, err := dataset.ReadTable(ctx, files.snapshot(), layout.Baseline, []string{label}); err == nil && !baseline.HasColumn(label) {
			labelsPath = candidatePath
		}
	}
	layout.Labels, f.options.Name = files.addDiskFile("labels", labelsPath), "comparison"
	g, err := scaffold.Infer(ctx, f.options, files.snapshot(), layout.Candidate, layout.Labels)
	if err == nil {
		err = g.ValidateLimits()
	}
	if err != nil {
		return nil, err
	}
	if g.IsLog() && f.labelsPath == "" {
		// A frozen log would also fix the scores.
		layout.Labels = "labels/rows.csv"
		if files.contents[layout.Labels], err = g.EncodeLabels(); err != nil {
			return nil, err
		}
	}
	measurement, err := files.scoreGate(ctx, g.Name, g.FormatMeasurement(layout.Labels, layout.Baseline, false), nil)
	if err != nil {
		return nil, err
	}
	g.SetMeasurement(measurement.Runs[0])
	return files.scoreGate(ctx, g.Name, g.Format(layout), nil)
}
