package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/doctor"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/workflows"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

const maxWorkflowBytes = 1 << 20

type doctorFlags struct {
	workspaceFlags
	repository string
	endpoints  github.Endpoints
}

func newDoctorCommand() *cobra.Command {
	var f doctorFlags
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the repository's settings on GitHub",
		Long: "Reads the rulesets, Actions policies and environment that the gates depend on, and prints the commands that correct them.\n" +
			"It changes nothing. The token is read from GH_TOKEN or GITHUB_TOKEN.\n\nExit codes: 0 no problem, 1 a setting is missing, unsafe or unreadable, 2 usage error, 3 could not evaluate.",
		Example: "  GH_TOKEN=$(gh auth token) gatekeeper doctor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			w, err := f.openWorkspace(cmd.Context())
			if err != nil {
				return err
			}
			defer w.close()
			diagnoses, err := f.examineRepository(cmd.Context(), w)
			if err != nil {
				return err
			}
			return printDiagnoses(cmd.OutOrStdout(), diagnoses)
		},
	}
	f.registerDirectoryFlag(cmd)
	cmd.Flags().StringVar(&f.repository, "repo", "", "the repository, as `OWNER/NAME` (default: from the remote origin)")
	cmd.Flags().StringVar(&f.endpoints.Server, "server-url", "", "`URL` of a GitHub instance other than github.com (default $GITHUB_SERVER_URL)")
	return cmd
}

func (f *doctorFlags) newClient(ctx context.Context, w *workspace) (*github.Client, error) {
	token := cmp.Or(os.Getenv("GH_TOKEN"), os.Getenv("GITHUB_TOKEN"))
	if token == "" {
		return nil, newUsageError("set GH_TOKEN, as in: GH_TOKEN=$(gh auth token) gatekeeper doctor")
	}
	fullName := cmp.Or(f.repository, os.Getenv("GITHUB_REPOSITORY"))
	// Only the name is taken from the remote. Its host never receives the token unless a flag or variable names it.
	if match := regexp.MustCompile(`[:/]([^/:]+/[^/]+?)(\.git)?/?$`).FindStringSubmatch(w.repo.GetOriginURL(ctx)); fullName == "" && match != nil {
		fullName = match[1]
	}
	name, err := forge.ParseRepositoryName(fullName)
	if err != nil {
		return nil, newUsageError("specify the repository with --repo OWNER/NAME, or add the remote origin")
	}
	if f.endpoints.Server == "" {
		f.endpoints = github.Endpoints{Server: os.Getenv("GITHUB_SERVER_URL"), API: os.Getenv("GITHUB_API_URL")}
	}
	return github.NewClient(f.endpoints, name, token)
}

func (f *doctorFlags) examineRepository(ctx context.Context, w *workspace) ([]doctor.Diagnosis, error) {
	client, err := f.newClient(ctx, w)
	if err != nil {
		return nil, err
	}
	var deployment doctor.Deployment
	if deployment.Repository, err = client.GetRepository(ctx); err != nil {
		return nil, err
	}
	tip, err := w.repo.ResolveBranch(ctx, deployment.DefaultBranch)
	if tip == "" {
		return nil, cmp.Or(err, newUsageError("this clone does not have the default branch, %s. Fetch it", deployment.DefaultBranch))
	}
	if deployment.Settings, err = gatekeeper.ReadSettings(ctx, w.repo, tip); err != nil {
		return nil, err
	}
	files, err := source.Load(ctx, w.repo, tip)
	if err != nil {
		return nil, err
	}
	workflow, err := source.ReadFile(ctx, files, workflows.Path, maxWorkflowBytes)
	if deployment.Workflow = regexp.MustCompile(`(?m)(^| )#.*$`).ReplaceAllString(string(workflow), ""); input.IgnoreError(err) != nil {
		return nil, err
	}
	return doctor.Examine(ctx, client, deployment)
}

func printDiagnoses(stdout io.Writer, diagnoses []doctor.Diagnosis) error {
	var text strings.Builder
	for _, diagnosis := range diagnoses {
		fmt.Fprintf(&text, "%-8s %s\n", diagnosis.Status, document.EscapeNonGraphic(diagnosis.Message))
		for _, command := range diagnosis.Commands {
			fmt.Fprintf(&text, "         %s\n", document.EscapeNonGraphic(command))
		}
	}
	if _, err := io.WriteString(stdout, text.String()); err != nil {
		return err
	}
	if slices.ContainsFunc(diagnoses, func(diagnosis doctor.Diagnosis) bool { return !diagnosis.IsHealthy() }) {
		return errBlocked
	}
	return nil
}
