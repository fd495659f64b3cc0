package bot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/html"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
)

// ErrConfiguration matches an invalid invocation of the Action.
var ErrConfiguration = errors.New("invalid workflow configuration")

// RunAction handles the event that triggered a workflow, and reports whether the job must
// fail because the change is blocked and no check says so, or the job may itself be the required check.
// It logs the error that it returns with escaping, because the message may quote the change.
func RunAction(ctx context.Context, runner forge.Runner) (isBlocked bool, err error) {
	step, err := newActionStep(runner)
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrConfiguration, err)
	} else {
		defer step.bot.Close()
		isBlocked, err = step.handleEvent(ctx)
	}
	if err != nil {
		runner.Annotate(forge.Annotation{Level: forge.Failure, Title: failureTitle, Message: err.Error()})
		err = errors.Join(err, runner.SetOutput("verdict", "error"), runner.AppendSummary(formatFailure("this change", err)))
	}
	return isBlocked, err
}

// actionStep is one invocation of the Action.
type actionStep struct {
	runner forge.Runner
	event  forge.Event
	bot    *Bot
}

func newActionStep(runner forge.Runner) (*actionStep, error) {
	event, err := runner.ReadEvent()
	if err != nil {
		return nil, err
	}
	token := runner.GetInput("github-token")
	if token == "" {
		return nil, errors.New("the input github-token is empty. Omit it to use the job's GITHUB_TOKEN")
	}
	client, err := runner.NewClient(token)
	if err != nil {
		return nil, err
	}
	warn := func(err error) {
		runner.Annotate(forge.Annotation{Level: forge.Warning, Title: "Gatekeeper", Message: err.Error()})
	}
	return &actionStep{runner, event, New(client, Options{RunURL: runner.CurrentRunURL(client), Warn: warn, LedgerMutex: new(sync.Mutex)})}, nil
}

func (s *actionStep) handleEvent(ctx context.Context) (isBlocked bool, err error) {
	// A comment without a command is handled too, because its job may have displaced a queued job that had one.
	if s.event.Kind == forge.Irrelevant {
		s.runner.Print("This event refers to no pull request.")
		return false, nil
	}
	if err := s.openInputs(); err != nil {
		if head := s.event.Head; head != "" {
			s.bot.publisher.publishFailure(ctx, s.bot.client.NewCheckRun(CheckName, head), head, err)
		}
		return false, err
	}
	if s.runner.GetInput("shard") != "" {
		return false, s.computeShard(ctx)
	}
	if s.event.NeedsExpansion() {
		// This job's status applies to the pushed commit, so a blocked pull request must not fail it.
		return false, s.handleExpandedEvents(ctx)
	}
	result := s.bot.HandleEvent(ctx, s.event)
	if result.Report == nil {
		if result.Err == nil {
			s.runner.Print(s.formatHeadline(result))
		}
		return false, result.Err
	}
	err = errors.Join(s.downgradeIfPublished(result), writeStepResult(s.runner, result))
	s.bot.WaitForRegenerations(ctx, result)
	return result.Report.Verdict != report.Pass && (s.event.IsJobRequired || !result.isPublished), err
}

// downgradeIfPublished reports result.Err as a warning and returns nil if the check has the verdict. Otherwise it returns result.Err.
func (s *actionStep) downgradeIfPublished(result Result) error {
	if result.Err == nil || !result.isPublished {
		return result.Err
	}
	s.bot.warn(result.Err)
	return nil
}

func (s *actionStep) formatHeadline(result Result) string {
	switch {
	case result.Report != nil:
		return comment.FormatHeadline(result.Report)
	case result.isPending:
		return fmt.Sprintf("The check stays pending until %s has completed.", s.bot.inputs.dataWorkflow)
	case result.Err != nil:
		return failureTitle
	}
	return "Nothing was evaluated: the pull request is closed, or no command was accepted."
}

func (s *actionStep) openInputs() (err error) {
	inputs := s.bot.inputs
	inputs.dataWorkflow = s.runner.GetInput("data-workflow")
	if secret := s.runner.GetInput("key"); secret != "" {
		if inputs.key, err = seal.ParseKey(secret); err != nil {
			return fmt.Errorf("the input key: %w", err)
		}
		s.bot.evaluator.ledger.signingKey = inputs.key
	}
	if inputs.data, err = s.bot.workspace.openDataDirectory(s.runner.GetPathInput("data")); err != nil {
		return fmt.Errorf("the input data: %w", err)
	}
	if inputs.baseData, err = s.bot.workspace.openDataDirectory(s.runner.GetPathInput("base-data")); err != nil {
		return fmt.Errorf("the input base-data: %w", err)
	}
	if inputs.shards, err = readShards(s.runner.GetPathInput("shards")); err != nil {
		return fmt.Errorf("the input shards: %w", err)
	}
	return nil
}

// handleExpandedEvents evaluates every change that s.event affects, and writes one line
// for each to the log and the summary.
func (s *actionStep) handleExpandedEvents(ctx context.Context) error {
	events, err := s.bot.ExpandEvent(ctx, s.event)
	errs := []error{err}
	var summary strings.Builder
	heading := fmt.Sprintf("Changes to re-evaluate: %d", len(events))
	s.runner.Print(heading)
	summary.WriteString(heading + "\n\n")
	var results []Result
	for _, event := range events {
		result := s.bot.HandleEvent(ctx, event)
		s.bot.inputs.releaseHeadArtifacts()
		headline := s.formatHeadline(result)
		s.runner.Print(fmt.Sprintf("Pull request %d: %s", result.pullNumber, headline))
		fmt.Fprintf(&summary, "- #%d: %s\n", result.pullNumber, comment.EscapeMarkdown(headline))
		results = append(results, result)
		if err := s.downgradeIfPublished(result); err != nil {
			errs = append(errs, fmt.Errorf("pull request %d: %w", result.pullNumber, err))
		}
	}
	errs = append(errs, s.runner.AppendSummary(summary.String()))
	for _, result := range results {
		s.bot.WaitForRegenerations(ctx, result)
	}
	return errors.Join(errs...)
}

// writeStepResult writes result to the log, the summary and the step outputs, none of which requires write permission.
func writeStepResult(output forge.StepOutput, result Result) error {
	output.Print(comment.RenderText(result.Report, comment.TextOptions{}))
	output.Annotate(buildAnnotations(result.Report)...)
	const reservedFailureBytes = 16 * maxErrorBytes // escaping expands the error message
	return errors.Join(
		output.AppendSummary(result.renderMarkdown(forge.MaxSummaryBytes-reservedFailureBytes)),
		output.SetOutput("verdict", string(result.Report.Verdict)),
		writeReports(output, result.Report),
	)
}

func writeReports(output forge.StepOutput, checkReport *report.Report) error {
	directory, err := output.CreateSharedDirectory("gatekeeper-report-")
	if err != nil {
		return err
	}
	data, err := report.EncodeJSON(checkReport)
	if err != nil {
		return err
	}
	return errors.Join(
		writeOutputFile(output, "report", filepath.Join(directory, "report.json"), data),
		writeOutputFile(output, "html-report", filepath.Join(directory, "report.html"), html.RenderScorecard(checkReport)),
	)
}

// writeOutputFile writes content to path, and sets the step output called name to path.
func writeOutputFile(output forge.StepOutput, name, path string, content []byte) error {
	if err := os.WriteFile(path, content, 0o644); err != nil {
		return err
	}
	return output.SetOutput(name, path)
}
