package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/scaffold"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/workflows"
	"github.com/gatekeeper/gatekeeper/comment/document"
)

type initFlags struct {
	workspaceFlags
	gate                gateFlags
	predictionsPath     string
	sealed, pullRequest bool
}

// initPlan is what init will write.
type initPlan struct {
	// newFiles are created, and editedFiles are then replaced.
	newFiles, editedFiles []plannedFile
	// stagedPaths lists the user's own files that the gate reads.
	stagedPaths []string
	summary     string
}

func newInitCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Create a gate and the workflow",
		Long: "With --from, infers the task and locks a gate that blocks a significant regression, or a gain that suggests leakage.\n" +
			"It freezes the file's rows and labels, and later changes replace the file. If there is a contract, the gate is appended.\n" +
			"Without --from, it writes a draft. It also writes the workflow, and prints the remaining steps.",
		Example: "  gatekeeper init --from predictions.csv --label y --score p\n  gatekeeper init --from predictions.csv --label y --prediction class --slice region\n" +
			"  gatekeeper init --from run.csv --labels qrels.csv --metric ndcg@10",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmp.Or(f.validateFlags(cmd), f.gate.parseNumbers(cmd)); err != nil {
				return err
			}
			w, err := f.openWorkspace(cmd.Context())
			if err != nil {
				return err
			}
			defer w.close()
			return toUsageError(f.writeFiles(cmd.Context(), w, cmd.OutOrStdout()))
		},
	}
	f.registerDirectoryFlag(cmd)
	f.gate.registerFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.predictionsPath, "from", "", "the `FILE` of predictions to gate")
	flags.StringVar(&f.gate.options.Name, "name", scaffold.GateName, "the gate's `NAME`")
	flags.StringArrayVar(&f.gate.options.Sources, "source", nil, "a `GLOB` of files whose change needs new predictions (repeatable)")
	flags.StringVar(&f.dataDirectory, "data", "", "the `DIR` outside git that has --labels")
	flags.BoolVar(&f.sealed, "seal", false, "commit --labels encrypted, and publish only verdicts")
	flags.BoolVar(&f.pullRequest, "pull-request", false, "write the workflow for pull_request, where pull_request_target is forbidden")
	cmd.MarkFlagsMutuallyExclusive("seal", "data")
	cmd.MarkFlagsMutuallyExclusive("seal", "pull-request")
	return cmd
}

func (f *initFlags) validateFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if f.predictionsPath == "" && flag.Name != "directory" && flag.Name != "pull-request" {
			err = newUsageError("specify the predictions file with --from")
		}
	})
	if err == nil && (f.sealed || f.dataDirectory != "") && f.gate.labelsPath == "" {
		return newUsageError("--seal and --data keep labels out of git, so they need a separate file: specify it with --labels")
	}
	return err
}

func (f *initFlags) writeFiles(ctx context.Context, w *workspace, stdout io.Writer) error {
	if w.repo.Root() == "" {
		return newUsageError("a bare repository has no working tree. Run init in a clone with one")
	}
	branch, err := w.repo.GetDefaultBranchName(ctx)
	if err != nil {
		return err
	}
	plan := &initPlan{newFiles: []plannedFile{{scaffold.ContractPath, []byte(scaffold.Draft)}}}
	if f.predictionsPath != "" {
		if plan, err = f.planGate(ctx, w); err != nil {
			return fmt.Errorf("nothing was written: %w", err)
		}
	}
	steps, workflow := scaffold.Steps{PullRequestWorkflow: f.pullRequest}, workflows.RenderDefault(branch)
	if f.pullRequest {
		workflow = workflows.RenderPullRequest()
	} else if f.sealed {
		workflow, steps.DefaultBranchWithKey = workflows.RenderSealed(branch), branch
	}
	var listing strings.Builder
	newFiles := slices.DeleteFunc(append(plan.newFiles, plannedFile{workflows.Path, workflow}), func(file plannedFile) bool {
		if w.hasFile(file.path) {
			fmt.Fprintf(&listing, "Skipped %s, which already exists.\n", file.path)
		}
		return w.hasFile(file.path)
	})
	if len(newFiles) == 0 {
		return newUsageError("%s and %s already exist, and init does not overwrite files. To add a gate, use --from", scaffold.ContractPath, workflows.Path)
	}
	if err := createFiles(ctx, w.repo.Root(), newFiles); err != nil {
		return err
	}
	for _, file := range plan.editedFiles {
		if err := writeFileAtomically(w.toDiskPath(file.path), file.content); err != nil {
			return err
		}
	}
	var paths []string
	for _, file := range slices.Concat(newFiles, plan.editedFiles) {
		paths = append(paths, file.path)
		fmt.Fprintf(&listing, "Wrote %s\n", document.EscapeNonGraphic(file.path))
	}
	if f.sealed {
		if err := w.excludePlaintext(ctx, f.gate.labelsPath, &listing); err != nil {
			return err
		}
	}
	steps.Workflow, steps.Draft = slices.Contains(paths, workflows.Path), f.predictionsPath == "" && slices.Contains(paths, scaffold.ContractPath)
	steps.HasDataDirectory = f.dataDirectory != ""
	var warning string
	steps.StageCommand, warning = w.buildStageCommand(ctx, append(paths, plan.stagedPaths...))
	_, err = fmt.Fprintf(stdout, "%s%s\n%s%s", &listing, warning, plan.summary, steps)
	return err
}

// buildStageCommand returns the git command that stages paths, and a warning if git ignores one of them.
func (w *workspace) buildStageCommand(ctx context.Context, paths []string) (command []string, warning string) {
	command = []string{"git", "add"}
	// The files are already written, so an error only omits the warning.
	if files, err := w.loadWorkingTree(ctx); err == nil {
		if i := slices.IndexFunc(paths, func(path string) bool { return !files.Has(path) }); i >= 0 {
			command = append(command, "--force")
			warning = fmt.Sprintf("Git ignores %s, so check cannot read it until it is added with --force.\n", document.EscapeNonGraphic(paths[i]))
		}
	}
	for _, path := range paths {
		command = append(command, w.toArgumentPath(path))
	}
	return command, warning
}
