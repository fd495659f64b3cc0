package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
)

// maxRepliesPerJob bounds the API requests that a large number of commands can cause in one job.
const maxRepliesPerJob = 20

// commentThread contains the comments of a pull request, and the commands parsed from them.
type commentThread struct {
	pull     forge.PullRequest
	comments []forge.Comment
	// isUnreadable is true if the token cannot list comments. Posting could then create duplicates.
	isUnreadable bool
	commands     []*commandComment
}

// commandComment is a comment that contains a command, with its processing state.
type commandComment struct {
	forge.Comment
	*command
	// isPending is true if the command has no posted reply and this job processes it.
	isPending bool
	// reply is the reply to a pending command, or "" until the command has been processed.
	reply string
	// ratifiedBase is the base tip at which a ratification was accepted.
	ratifiedBase string
	// ratifiedSubjects has a prefix of each subject that was accepted, or is nil if they were not recorded.
	ratifiedSubjects []string
	// entry is the ledger entry that records the command, if there is one.
	entry *ledger.Entry
}

func (c *commandComment) needsReply() bool { return c.isPending && c.reply == "" }

func (c *commandComment) rejectCommand(reason string) {
	c.reply = fmt.Sprintf("@%s, the command was rejected. %s\n\nTo retry, post a new comment.", c.Author, reason)
}

const replyMarkerPrefix = "<!-- gatekeeper:answer "

func formatReplyMarker(commentID int64) string {
	return fmt.Sprintf("%s%d -->", replyMarkerPrefix, commentID)
}

// threadService reads comment threads and posts to them.
type threadService struct {
	comments forge.CommentService
	warn     warnFunc
}

// loadThread reads the comments of pull. A command counts as processed only if it has a reply,
// so the next job processes a command whose event was lost.
func (s *threadService) loadThread(ctx context.Context, pull forge.PullRequest) (*commentThread, error) {
	comments, err := s.comments.ListComments(ctx, pull.Number)
	thread := &commentThread{pull: pull, comments: comments, isUnreadable: err != nil}
	if err != nil {
		return thread, s.warn.downgradePermissionError(err)
	}
	pendingCount := 0
	for _, comment := range slices.Backward(comments) {
		if comment.IsByBot {
			continue
		}
		command := &commandComment{Comment: comment, command: parseCommand(comment.Body)}
		if command.command == nil {
			continue
		}
		if _, isByGatekeeper := s.comments.FindMarkedComment(ctx, []forge.Comment{comment}, "<!-- gatekeeper:"); isByGatekeeper {
			continue
		}
		if reply, hasReply := s.comments.FindMarkedComment(ctx, comments, formatReplyMarker(comment.ID)); hasReply {
			command.ratifiedBase, command.ratifiedSubjects = parseRatifiedMarker(reply.Body)
		} else if pendingCount++; pendingCount <= maxRepliesPerJob {
			command.isPending = true
		}
		thread.commands = append(thread.commands, command)
	}
	slices.Reverse(thread.commands)
	return thread, nil
}

var ratifiedMarkerPattern = compileLazily(`^[^\n]*<!-- base ([0-9a-f]{40,64}) -->(?:<!-- subjects ([0-9a-f ]+) -->)?`)

func parseRatifiedMarker(reply string) (base string, subjectPrefixes []string) {
	match := ratifiedMarkerPattern().FindStringSubmatch(reply)
	if match == nil {
		return "", nil
	}
	return match[1], slices.Collect(strings.FieldsSeq(match[2]))
}

// acknowledgeCommands adds a reaction to each pending command. It precedes the slow evaluation.
func (s *threadService) acknowledgeCommands(ctx context.Context, thread *commentThread) {
	for _, command := range thread.commands {
		if !command.isPending {
			continue
		}
		if err := s.comments.AcknowledgeComment(ctx, command.Comment); err != nil {
			s.warn(err)
		}
	}
}

func (s *threadService) postReplies(ctx context.Context, thread *commentThread) error {
	var errs []error
	for _, command := range thread.commands {
		if command.reply == "" {
			continue
		}
		marker := formatReplyMarker(command.ID)
		header := marker
		if command.ratifiedBase != "" {
			header += "<!-- base " + command.ratifiedBase + " -->"
		}
		if command.ratifiedSubjects != nil {
			header += "<!-- subjects " + strings.Join(command.ratifiedSubjects, " ") + " -->"
		}
		errs = append(errs, s.warn.downgradePermissionError(s.comments.UpsertComment(ctx, thread.pull.Number, nil, marker, header+"\n"+command.reply)))
	}
	return errors.Join(errs...)
}

func (s *threadService) postScorecard(ctx context.Context, thread *commentThread, body string) error {
	if thread.isUnreadable {
		return nil
	}
	return s.warn.downgradePermissionError(s.comments.UpsertComment(ctx, thread.pull.Number, thread.comments, scorecardMarker, body))
}
