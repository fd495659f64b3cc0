package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	// A reply records subjectPrefixLength digits of at most maxRecordedSubjects subjects.
	subjectPrefixLength = 32
	maxRecordedSubjects = 1500
)

// ratificationService processes /ratify commands and verifies accepted ratifications.
//
// The only proof of a ratification is the ratifier's unedited comment. Anyone with push access
// can rewrite the bot's replies and the ledger, so the ratified subjects are recomputed: from the
// head in the comment, the artifacts that preceded the comment, and the recorded base, which must
// be an ancestor of the current one. The recorded subjects only narrow that set. They detect a
// change to a data directory, which has no history.
type ratificationService struct {
	mirror     *mirror
	inputs     *inputLoader
	checker    *checker
	ledger     *ledgerStore
	authorizer *authorizer
	threads    *threadService
}

// processCommands accepts or rejects each pending /ratify command of evaluation, whose report has
// the earlier ratifications. It returns the report with the accepted ones too.
func (s *ratificationService) processCommands(ctx context.Context, evaluation *pullEvaluation) (*report.Report, error) {
	thread, current := evaluation.thread, evaluation.report
	var acceptedCommandComments []*commandComment
	for _, command := range thread.commands {
		if !command.needsReply() || !command.isRatify() {
			continue
		}
		subjects := listRatifiableSubjects(current)
		switch {
		case command.ratifiedBase != "": // an earlier job recorded it, but crashed before replying
			command.reply = formatRatifiedReply(command)
		case command.head != current.Head:
			command.rejectCommand(fmt.Sprintf("`HEAD_SHA` is not the head of this pull request, which is now %s. Review that commit, and specify its SHA.", current.Head))
		case isRetargeted(evaluation.history, command, thread.pull.BaseBranch):
			command.rejectCommand("The base branch was changed after the last verdict that preceded this command. Review the new verdict first.")
		case len(subjects) == 0:
			command.rejectCommand("No finding in this pull request requires ratification. An error cannot be ratified; it must be fixed.")
		case s.inputs.hasExternalInputs() && hasUnpublishedSubject(evaluation, command):
			command.rejectCommand("A finding or its inputs changed after the verdicts that preceded this command. Review the new verdict first.")
		default:
			command.ratifiedBase, command.reply = current.Base, formatRatifiedReply(command)
			if s.inputs.hasExternalInputs() {
				subjects = subjects[:min(len(subjects), maxRecordedSubjects)]
				command.ratifiedSubjects = abbreviateSubjects(subjects)
			}
			command.entry = s.ledger.newEntry(ledger.KindRatification, thread.pull, current)
			command.entry.Comment, command.entry.By = command.ID, command.Author
			command.entry.Ratification = new(newRatification(command, subjects))
			acceptedCommandComments = append(acceptedCommandComments, command)
		}
	}
	return s.applyCommands(ctx, current, thread.pull, acceptedCommandComments)
}

// listRatifiableSubjects returns the subjects of checkReport that need ratification, and then those that have it.
func listRatifiableSubjects(checkReport *report.Report) []string {
	subjects := checkReport.ListUnratifiedSubjects()
	for _, finding := range checkReport.Findings {
		if finding.RatifiedBy != "" {
			subjects = append(subjects, finding.Subject)
		}
	}
	return subjects
}

func abbreviateSubjects(subjects []string) (prefixes []string) {
	for _, subject := range subjects[:min(len(subjects), maxRecordedSubjects)] {
		prefixes = append(prefixes, abbreviateSubject(subject))
	}
	return prefixes
}

func abbreviateSubject(subject string) string {
	return subject[:min(len(subject), subjectPrefixLength)]
}

// filterRecordedSubjects returns those of subjects that c may cover.
func (c *commandComment) filterRecordedSubjects(subjects []string) []string {
	return slices.DeleteFunc(slices.Clone(subjects), func(subject string) bool {
		return c.ratifiedSubjects != nil && !slices.Contains(c.ratifiedSubjects, abbreviateSubject(subject))
	})
}

// hasUnpublishedSubject reports whether verdicts on command.head preceded command, and none of them has one of the unratified subjects.
func hasUnpublishedSubject(evaluation *pullEvaluation, command *commandComment) bool {
	published, hasVerdict := map[string]bool{}, false
	for _, entry := range evaluation.entries {
		if entry.Kind == ledger.KindVerdict && entry.Head == command.head && (verdictSummary{Time: entry.Time}).precedes(command.CreatedAt) {
			hasVerdict = true
			for _, finding := range entry.Report.Findings {
				published[finding.Subject] = true
			}
		}
	}
	return hasVerdict && slices.ContainsFunc(evaluation.report.ListUnratifiedSubjects(), func(subject string) bool { return !published[subject] })
}

func newRatification(command *commandComment, subjects []string) report.Ratification {
	return report.Ratification{Author: command.Author, Head: command.head, Reason: command.reason, Subjects: subjects}
}

func formatRatifiedReply(command *commandComment) string {
	return fmt.Sprintf("Ratified by @%s at %s. The ratification is valid while the ratified files and inputs are unchanged and the comment is neither edited nor deleted.",
		command.Author, command.head)
}

// isRetargeted reports whether the last verdict on command.head before command was against another branch than baseBranch.
func isRetargeted(history []verdictSummary, command *commandComment, baseBranch string) bool {
	for _, verdict := range slices.Backward(history) {
		if verdict.Head == command.head && verdict.precedes(command.CreatedAt) {
			return verdict.Branch != baseBranch
		}
	}
	return false
}

// restoreRatifiedBases sets ratifiedBase on each command that has no reply but has a ratification in entries.
func (t *commentThread) restoreRatifiedBases(entries []*ledger.Entry) {
	for _, command := range t.commands {
		for _, entry := range entries {
			if command.needsReply() && entry.Kind == ledger.KindRatification && entry.Comment == command.ID {
				command.ratifiedBase = entry.Base
				if entry.UsesExternalData() {
					command.ratifiedSubjects = abbreviateSubjects(entry.Ratification.Subjects)
				}
			}
		}
	}
}

// applyFromPulls is applyFromThreads for the threads of pulls. It processes no pending commands.
func (s *ratificationService) applyFromPulls(ctx context.Context, unratified *report.Report, pulls ...forge.PullRequest) (*report.Report, error) {
	var threads []*commentThread
	for _, pull := range pulls {
		thread, err := s.threads.loadThread(ctx, pull)
		if err != nil {
			return nil, err
		}
		_, entries := s.ledger.readEntries(ctx, pull.Number)
		thread.restoreRatifiedBases(entries)
		threads = append(threads, thread)
	}
	return s.applyFromThreads(ctx, unratified, threads...)
}

// applyFromThreads checks the change again with the valid ratifications in threads. If there are none, it returns current.
func (s *ratificationService) applyFromThreads(ctx context.Context, current *report.Report, threads ...*commentThread) (_ *report.Report, err error) {
	for _, thread := range threads {
		if current, err = s.applyCommands(ctx, current, thread.pull, thread.commands); err != nil {
			return nil, err
		}
	}
	return current, nil
}

// applyCommands adds each valid ratification in commands that covers an unratified subject to
// current. It checks the change after each, because a gate that is ratified to read restricted
// data may then have findings that only a later ratification covers.
func (s *ratificationService) applyCommands(ctx context.Context, current *report.Report, pull forge.PullRequest, commands []*commandComment) (*report.Report, error) {
	for _, command := range commands {
		pendingSubjects := command.filterRecordedSubjects(current.ListUnratifiedSubjects())
		if len(pendingSubjects) == 0 || !command.isRatify() || command.syntaxError != "" || command.ratifiedBase == "" {
			continue
		}
		rejectionReason, err := s.authorizer.getRatifyRejectionReason(ctx, pull, branchTips{current.Base, current.DefaultTip}, command)
		if err != nil {
			return nil, err
		}
		if rejectionReason != "" {
			continue
		}
		subjects, err := s.computeReviewedSubjects(ctx, pull, command, current)
		if err != nil {
			return nil, err
		}
		if subjects = command.filterRecordedSubjects(subjects); !slices.ContainsFunc(pendingSubjects, func(subject string) bool { return slices.Contains(subjects, subject) }) {
			continue
		}
		ratifications := append(slices.Clip(current.Ratifications), newRatification(command, subjects))
		if current, err = s.checker.checkCommits(ctx, commitPair{current.Base, current.Head}, ratifications); err != nil {
			return nil, err
		}
	}
	return current, nil
}

// computeReviewedSubjects returns the subjects that the change had when command was posted.
func (s *ratificationService) computeReviewedSubjects(ctx context.Context, pull forge.PullRequest, command *commandComment, current *report.Report) ([]string, error) {
	commits := commitPair{command.ratifiedBase, command.head}
	isCurrent := commits == commitPair{current.Base, current.Head}
	if isCurrent && s.inputs.dataWorkflow == "" {
		return listRatifiableSubjects(current), nil
	}
	if !isCurrent {
		resolved, err := s.mirror.fetchRevisions(ctx, commits.base, commits.head)
		if errors.Is(err, git.ErrNoRef) || errors.Is(err, errSHA256) {
			return nil, nil
		}
		if !slices.Equal(resolved, []string{commits.base, commits.head}) {
			return nil, err
		}
		if isAncestor, err := s.mirror.repository.IsAncestor(ctx, commits.base, current.Base); !isAncestor {
			return nil, err
		}
	}
	request, err := s.inputs.newReviewedRequest(ctx, pull, commits, command.CreatedAt, current)
	if err != nil {
		return nil, err
	}
	reviewedReport := current
	if inputs := s.inputs.byCommits[commits]; !isCurrent || request.Artifact != inputs.headArtifact || request.BaseArtifact != inputs.baseArtifact {
		if reviewedReport, err = s.checker.checkRequest(ctx, request); err != nil {
			return nil, err
		}
	}
	return listRatifiableSubjects(reviewedReport), nil
}
