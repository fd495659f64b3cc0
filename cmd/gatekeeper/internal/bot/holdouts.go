package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// maxLostRaces bounds how often one /evaluate counts the budgets again because another job recorded a query first.
const maxLostRaces = 100

// holdoutService processes /evaluate and /unseal commands.
type holdoutService struct {
	mirror *mirror
	inputs *inputLoader
	ledger *ledgerStore
}

// processCommands executes the pending commands of evaluation. recheck evaluates the change again, with its ratifications.
func (s *holdoutService) processCommands(ctx context.Context, evaluation *pullEvaluation, recheck func() (*report.Report, error)) (err error) {
	for _, command := range evaluation.thread.commands {
		switch {
		case !command.needsReply():
		case command.name == evaluateName:
			err = s.spendQueries(ctx, evaluation, command, recheck)
		case command.name == unsealName:
			err = s.unsealTable(ctx, evaluation, command)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// spendQueries records the pending queries, and only then checks again. A check answers none that
// the ledger lacks, so a job that fails at any step has published nothing that is not counted.
func (s *holdoutService) spendQueries(ctx context.Context, evaluation *pullEvaluation, command *commandComment, recheck func() (*report.Report, error)) error {
	for range maxLostRaces {
		current := evaluation.report
		pending := current.ListQueries(report.QueryPending)
		switch {
		// One comment pays once, even if the base has moved since an earlier job recorded it and crashed.
		case slices.ContainsFunc(s.ledger.queryEntries, func(entry *ledger.Entry) bool {
			return entry.Comment == command.ID && entry.Pull == evaluation.thread.pull.Number
		}):
			command.reply = formatEvaluatedReply(command, current)
			return nil
		case command.head != current.Head:
			command.rejectCommand(fmt.Sprintf("`HEAD_SHA` is not the head of this pull request, which is now %s.", current.Head))
			return nil
		case len(current.ListQueries(report.QueryExhausted)) > 0:
			command.rejectCommand("This pull request needs more queries than the budget has left, so none was spent. A maintainer may ratify the excess first.")
			return nil
		case len(pending) == 0:
			command.rejectCommand("No candidate in this pull request waits for a query, so none was spent. The scorecard says why.")
			return nil
		}
		var entries []*ledger.Entry
		for i, query := range pending {
			entry := s.ledger.newEntry(ledger.KindQuery, evaluation.thread.pull, current)
			query.Status = ""
			entry.Comment, entry.By, entry.Query, entry.Sequence = command.ID, command.Author, &query, current.QueriesSeen+i+1
			entries = append(entries, entry)
		}
		_, err := s.ledger.appendEntries(ctx, entries...)
		if err != nil && !errors.Is(err, ledger.ErrStale) {
			return fmt.Errorf("recording the query, without which nothing is scored: %w", err)
		}
		if evaluation.report, err = recheck(); err != nil {
			return err
		}
	}
	return fmt.Errorf("another job recorded a query first, %d times", maxLostRaces)
}

func formatEvaluatedReply(command *commandComment, current *report.Report) string {
	var numbers []string
	for _, query := range current.ListQueries(report.QueryAnswered) {
		for _, hidden := range query.Tables {
			numbers = append(numbers, fmt.Sprintf(" Query %d of %d on %s.", hidden.Number, hidden.Budget, comment.EscapeMarkdown(hidden.Path)))
		}
	}
	if len(numbers) > 1 {
		numbers = []string{" " + document.FormatCount(len(numbers), "answer") + "."}
	}
	return fmt.Sprintf("Evaluated %s for @%s.%s The scorecard has the verdict.", command.head, command.Author, strings.Join(numbers, ""))
}

func (s *holdoutService) unsealTable(ctx context.Context, evaluation *pullEvaluation, command *commandComment) error {
	if s.inputs.key == nil {
		command.rejectCommand("This job has no key that decrypts tables. Only the Action unseals, with its input `key`.")
		return nil
	}
	defaultTip, err := s.mirror.fetchDefaultTip(ctx)
	if err != nil {
		return err
	}
	unsealed := &ledger.Unsealed{Path: command.path}
	unsealed.SHA256, unsealed.FileKey, err = gatekeeper.Unseal(ctx, s.mirror.repository, defaultTip, command.path, s.inputs.key)
	if _, isRejected := errors.AsType[*input.RequestError](err); isRejected {
		command.rejectCommand(formatError(err))
		return nil
	} else if err != nil {
		return err
	}
	entry := s.ledger.newEntry(ledger.KindUnseal, evaluation.thread.pull, evaluation.report)
	entry.Comment, entry.By, entry.Unsealed = command.ID, command.Author, unsealed
	if _, err := s.ledger.appendEntries(ctx, entry); err != nil {
		return fmt.Errorf("recording the file key: %w", err)
	}
	command.reply = fmt.Sprintf("Unsealed %s for @%s. The ledger now has that file's key, so anyone's `gatekeeper audit` replays the answers on it.", comment.EscapeMarkdown(command.path), command.Author)
	return nil
}
