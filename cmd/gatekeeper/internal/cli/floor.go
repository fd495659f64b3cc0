package cli

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"math"
	"net/url"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/comment/html"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/diagnose"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

type floorFlags struct {
	workspaceFlags
	outputFlags
	outputPath, seeds string
	k                 float64
}

func newFloorCommand() *cobra.Command {
	var f floorFlags
	cmd := &cobra.Command{
		Use:   "floor GATE",
		Short: "Score real data against real data, and suggest bounds",
		Long: "Scores two samples of a gate's real table against each other, writes the floor file, and prints suggested bounds.\n" +
			"The gate may be a draft with no rules and no candidate. It reads the working tree.\n\n" + diagnosticExitCodesHelp,
		Example: "  gatekeeper floor earnings\n  gatekeeper floor earnings --seeds 0..19 --out floors/earnings-2.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.runDiagnostic(cmd, func(w *workspace, sources gatekeeper.Sources) error { return f.runFloor(cmd, w, sources, args[0]) })
		},
	}
	f.workspaceFlags.registerFlags(cmd)
	f.outputFlags.registerFlags(cmd)
	cmd.Flags().StringVar(&f.outputPath, "out", "", "the floor `FILE` (default: floors/GATE.json)")
	cmd.Flags().StringVar(&f.seeds, "seeds", "", "the `SEEDS` to sample with, such as 0..19 (default: the gate's)")
	cmd.Flags().Float64Var(&f.k, "k", 0, "the distance of a suggested bound from the floor, in standard deviations (default: 4, or more for few seeds)")
	return cmd
}

func (f *floorFlags) runFloor(cmd *cobra.Command, w *workspace, sources gatekeeper.Sources, name string) error {
	request, err := f.newRequest(cmd.Context(), sources.Head.Git, name)
	if err != nil {
		return err
	}
	request.File = request.Spec.ResolvePath("floors/" + url.PathEscape(request.Gate) + ".json")
	file, isInRepository := filepath.Join(w.repo.Root(), request.File), true
	if f.outputPath != "" {
		file = w.toAbsolutePath(f.outputPath)
		request.File = w.toRepositoryPath(file)
		isInRepository = filepath.IsLocal(request.File)
	}
	var finish func()
	request.Progress, finish = newProgressBar(cmd.ErrOrStderr(), "Scoring real against real")
	floor, err := diagnose.ComputeFloor(cmd.Context(), sources, request)
	if finish(); err != nil {
		return err
	}
	if err := saveFloor(cmd.Context(), sources.Head.Git, floor, file); err != nil {
		return err
	}
	if !isInRepository {
		printError(cmd.ErrOrStderr(), "The floor file is outside the repository. Move it into the repository and update floor_run, before a gate derives from it.")
	}
	return f.printResult(cmd.OutOrStdout(), floor, func(withFigures bool) document.Document {
		if withFigures {
			return comment.BuildFloor(floor, html.BuildFloorFigures(floor))
		}
		return comment.BuildFloor(floor, nil)
	})
}

func (f *floorFlags) newRequest(ctx context.Context, files *source.Snapshot, name string) (request diagnose.FloorRequest, err error) {
	if request.K = f.k; !(f.k >= 0) || math.IsInf(f.k, 0) {
		return request, newUsageError("--k must be a finite number greater than 0, not %v", f.k)
	}
	if f.seeds != "" {
		var rest string
		if request.Seeds, rest, err = gatekeeper.ParseRerunArguments([]string{f.seeds}); err != nil || rest != "" {
			return request, newUsageError("--seeds must list at most %d seeds, such as 0..19 or 1,2,3, not %q", gatekeeper.MaxRerunSeeds, f.seeds)
		}
	}
	jobs, err := gatekeeper.FindJobs(ctx, files, name)
	if err != nil {
		return request, err
	}
	if len(jobs) > 1 {
		return request, newUsageError("%s matches the gates at %s:%d and %s:%d. Give each a unique name.", name, jobs[0].Contract, jobs[0].Line, jobs[1].Contract, jobs[1].Line)
	}
	request.Job = jobs[0]
	return request, nil
}

// saveFloor writes floor to file. It overwrites only a floor file that no lock or setting protects.
func saveFloor(ctx context.Context, files *source.Snapshot, floor *report.NoiseFloor, file string) error {
	content, err := diagnose.EncodeFloorFile(floor)
	if err != nil {
		return err
	}
	// A read error means that the file is missing, or that the write below fails with a clearer error.
	old, _ := os.ReadFile(file)
	if bytes.Equal(bytes.ReplaceAll(old, []byte("\r\n"), []byte("\n")), content) {
		return nil
	}
	switch protected, err := gatekeeper.IsProtected(ctx, files, floor.File); {
	case err != nil:
		return err
	case protected:
		return newUsageError("%s is frozen, and this floor differs from it. Pass --out with a new name; moving a locked gate to that file requires an amendment.", floor.File)
	case len(old) > 0 && !isFloorFile(old):
		return newUsageError("%s exists and is not a floor file. Remove it, or pass --out with another name.", floor.File)
	}
	return writeFileAtomically(file, content)
}

func isFloorFile(content []byte) bool {
	var floors map[string]struct {
		Values []float64 `json:"values"`
	}
	if json.Unmarshal(content, &floors) != nil {
		return false
	}
	for _, floor := range floors {
		if floor.Values == nil {
			return false
		}
	}
	return len(floors) > 0
}
