package github

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sethvargo/go-githubactions"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

const (
	// maxAnnotationsPerLevel is the runner's limit for one step.
	maxAnnotationsPerLevel = 10
	// containerWorkspace is the mount point of the workspace in an action's container.
	containerWorkspace = "/github/workspace"
)

// Runner implements [forge.Runner] for GitHub Actions.
type Runner struct {
	action *githubactions.Action
}

// NewRunner returns a Runner that reads environment variables with getenv and logs to stdout.
func NewRunner(getenv func(string) string, stdout io.Writer) *Runner {
	return &Runner{githubactions.New(githubactions.WithGetenv(getenv), githubactions.WithWriter(logWriter{stdout}))}
}

// logWriter escapes the legacy command prefix "##[", which the runner matches anywhere in a line.
// It discards write errors: githubactions would panic, and the verdict does not depend on the log.
type logWriter struct{ stdout io.Writer }

func (w logWriter) Write(line []byte) (int, error) {
	_, _ = io.WriteString(w.stdout, strings.ReplaceAll(string(line), "##[", "## ["))
	return len(line), nil
}

// GetInput implements [forge.StepInput].
func (r *Runner) GetInput(name string) string { return r.action.GetInput(name) }

// GetPathInput implements [forge.StepInput].
func (r *Runner) GetPathInput(name string) string {
	path := r.GetInput(name)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.action.Getenv("GITHUB_WORKSPACE"), path)
}

// NewClient implements [forge.StepInput].
func (r *Runner) NewClient(token string) (forge.Client, error) {
	getenv := r.action.Getenv
	repository, err := forge.ParseRepositoryName(getenv("GITHUB_REPOSITORY"))
	if err != nil {
		return nil, fmt.Errorf("GITHUB_REPOSITORY: %w", err)
	}
	endpoints := Endpoints{Server: getenv("GITHUB_SERVER_URL"), API: getenv("GITHUB_API_URL"), GraphQL: getenv("GITHUB_GRAPHQL_URL")}
	return NewClient(endpoints, repository, token)
}

// ReadEvent implements [forge.StepInput].
func (r *Runner) ReadEvent() (forge.Event, error) {
	name := r.action.Getenv("GITHUB_EVENT_NAME")
	if name == "" {
		return forge.Event{}, errors.New("GITHUB_EVENT_NAME is not set: this command runs as a step of a GitHub Actions job. Elsewhere, use `gatekeeper check`")
	}
	payload, err := os.ReadFile(r.action.Getenv("GITHUB_EVENT_PATH"))
	if err != nil {
		return forge.Event{}, fmt.Errorf("GITHUB_EVENT_PATH: %w", err)
	}
	event, err := parseEvent(name, payload)
	if errors.Is(err, ErrUnknownEvent) {
		err = fmt.Errorf("%w: use pull_request_target, pull_request, issue_comment, merge_group, push or workflow_run", err)
	}
	// A repository that requires the job under pull_request also requires it in its merge queue.
	event.IsJobRequired = name == "pull_request" || name == "merge_group"
	return event, err
}

// CurrentRunURL implements [forge.StepInput].
func (r *Runner) CurrentRunURL(remote forge.GitRemote) string {
	if runID := r.action.Getenv("GITHUB_RUN_ID"); runID != "" {
		return remote.RepositoryURL() + "/actions/runs/" + runID
	}
	return ""
}

// Print implements [forge.StepOutput]. It escapes a leading "::", which Infof does not.
func (r *Runner) Print(text string) {
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", `\r`)) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, "::", ": :", 1)
		}
		r.action.Infof("%s", strings.TrimSuffix(line, "\n"))
	}
}

// Annotate implements [forge.StepOutput].
func (r *Runner) Annotate(annotations ...forge.Annotation) {
	counts := map[forge.Level]int{}
	for _, a := range annotations {
		if counts[a.Level]++; counts[a.Level] > maxAnnotationsPerLevel {
			continue
		}
		command := &githubactions.Command{
			Name: string(a.Level), Message: sanitizeText(a.Message, maxMessageBytes),
			Properties: githubactions.CommandProperties{"title": sanitizeText(a.Title, maxTitleBytes)},
		}
		if a.Level == forge.Failure {
			command.Name = "error"
		}
		if a.Path != "" {
			command.Properties["file"], command.Properties["line"] = a.Path, strconv.Itoa(max(a.Line, 1))
		}
		r.action.IssueCommand(command)
	}
}

// SetOutput implements [forge.StepOutput]. It writes name=value, because the multi-line form of
// githubactions has a fixed delimiter, with which a value could set other outputs.
func (r *Runner) SetOutput(name, value string) error {
	if strings.ContainsAny(value, "\r\n") {
		return fmt.Errorf("the value %q of the output %s contains a line break", value, name)
	}
	return r.issueFileCommand("OUTPUT", name+"="+value)
}

// AppendSummary implements [forge.StepOutput].
func (r *Runner) AppendSummary(markdown string) error {
	return r.issueFileCommand("STEP_SUMMARY", sanitizeText(markdown, forge.MaxSummaryBytes-len(githubactions.EOF)))
}

// issueFileCommand appends text and a line break to the file in $GITHUB_name, if that variable
// is set. It converts the panic with which githubactions reports a write error into an error.
func (r *Runner) issueFileCommand(name, text string) (err error) {
	if r.action.Getenv("GITHUB_"+name) == "" {
		return nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("GITHUB_%s: %v", name, cause)
		}
	}()
	r.action.IssueFileCommand(&githubactions.Command{Name: name, Message: text})
	return nil
}

// CreateSharedDirectory implements [forge.StepOutput]. The name is random, so that a symbolic
// link in the checkout cannot occupy the path.
func (r *Runner) CreateSharedDirectory(prefix string) (string, error) {
	parent := cmp.Or(r.action.Getenv("RUNNER_TEMP"), os.TempDir())
	if r.action.Getenv("GITHUB_WORKSPACE") == containerWorkspace {
		// Only a path relative to the workspace is also valid outside the container.
		parent = "."
	}
	directory, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return "", err
	}
	// The container runs as root, and the runner's user must be able to read and delete the files.
	return filepath.Clean(directory), os.Chmod(directory, 0o777)
}
