package bot

import (
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// rerunService processes /rerun-seed commands, which never affect the verdict.
type rerunService struct {
	mirror      *mirror
	inputs      *inputLoader
	ledger      *ledgerStore
	regenerator *regenerator
	warn        warnFunc
}

// processCommands executes each pending /rerun-seed command, and sets its reply and ledger entry.
func (s *rerunService) processCommands(ctx context.Context, evaluation *pullEvaluation) error {
	for _, command := range evaluation.thread.commands {
		if !command.needsReply() || command.name != rerunName {
			continue
		}
		request := s.inputs.newRequest(commitPair{evaluation.report.Base, evaluation.report.Head}, evaluation.report.Ratifications)
		rerun, err := gatekeeper.RerunSeeds(ctx, s.mirror.repository, request, command.seeds, command.runFile)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			command.rejectCommand(formatError(err))
			continue
		}
		if err := s.addFirstValues(ctx, evaluation, rerun.Seeds); err != nil {
			s.warn(err)
		}
		command.entry = s.ledger.newEntry(ledger.KindRerun, evaluation.thread.pull, evaluation.report)
		command.entry.Comment, command.entry.By = command.ID, command.Author
		command.entry.Rerun = &ledger.Rerun{Seeds: command.seeds, RunFile: command.runFile, Results: rerun.Seeds}
		note := s.regenerator.startRegeneration(ctx, command, evaluation.history)
		command.reply = comment.RenderRerunMarkdown(rerun, comment.Options{MaxBytes: forge.MaxCommentBytes - reservedMarkerBytes - len(note)}) + note
	}
	return nil
}

// addFirstValues sets the First field of each of seeds to the values that the ledger first recorded for it.
func (s *rerunService) addFirstValues(ctx context.Context, evaluation *pullEvaluation, seeds []report.RerunSeed) error {
	var firstRun *report.Run
	for i := range seeds {
		seed := &seeds[i]
		if firstRun == nil || firstRun.Gate != seed.Gate || firstRun.Run != seed.Run {
			var err error
			if firstRun, err = s.findFirstVerdict(ctx, evaluation, seed.Gate, seed.Run); err != nil {
				return err
			}
		}
		if firstRun == nil {
			continue
		}
		values := slices.DeleteFunc(slices.Concat(firstRun.Values, firstRun.Diagnostics), func(value report.Value) bool {
			return value.Seed == nil || *value.Seed != seed.Seed
		})
		if len(values) > 0 {
			seed.PreviousValues = values
		}
	}
	return nil
}

func (s *rerunService) findFirstVerdict(ctx context.Context, evaluation *pullEvaluation, gate, runFile string) (*report.Run, error) {
	if runFile == "" { // a gate without runs evaluates the head commit
		for _, entry := range evaluation.entries {
			if entry.Kind == ledger.KindVerdict && entry.Head == evaluation.report.Head {
				return ledger.FindRun(entry.Report, gate, runFile), nil
			}
		}
		return nil, nil
	}
	runCommit := evaluation.report.Base
	if ledger.FindRun(evaluation.report, gate, runFile) != nil {
		runCommit = evaluation.report.Head
	}
	snapshot, err := source.Load(ctx, s.mirror.repository, runCommit)
	if err != nil {
		return nil, err
	}
	return evaluation.ledger.FindFirstVerdict(ctx, gate, runFile, snapshot)
}
