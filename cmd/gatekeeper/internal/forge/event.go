package forge

import (
	"regexp"
	"strconv"
)

// EventKind is the type of an Event.
type EventKind int

// The event kinds, and the fields that each one sets.
const (
	Irrelevant              EventKind = iota // such as a comment on an issue, or a pushed tag
	PullChanged                              // PullNumber, Head, Action
	CommentAdded                             // PullNumber, CommentID, Body
	CommentChanged                           // edited or deleted: PullNumber, CommentID, Body, OldBody
	MergeGroupQueued                         // Head, Branch, and the group's last PullNumber
	BranchPushed                             // Branch, OldTip
	CheckRequested                           // Head
	BranchWorkflowCompleted                  // Branch
	AppStarted                               // no fields
)

// Event is the content of a workflow event or a webhook delivery. It may be stale.
type Event struct {
	Kind           EventKind
	Action         string
	Repository     RepositoryName
	InstallationID int64
	PullNumber     int
	Head           string
	Branch         string
	OldTip         string
	CommentID      int64
	Body           string
	// OldBody is the comment's body before an edit.
	OldBody string
	// Workflow is the file name of the workflow whose run has completed. Other events leave it empty.
	Workflow string
	Run      WorkflowRun
	// IsCheckPending is true if the job that expanded another event into this one left the check pending.
	IsCheckPending bool
	// IsJobRequired is true if the result of the workflow's job may be the required check.
	IsJobRequired bool
}

// NewPullEvent returns a PullChanged event for the current head of pull.
func NewPullEvent(installationID int64, repository RepositoryName, pull PullRequest) Event {
	return Event{Kind: PullChanged, InstallationID: installationID, Repository: repository, PullNumber: pull.Number, Head: pull.Head}
}

// QueueBranchPrefix starts the name of every merge group's branch.
const QueueBranchPrefix = "gh-readonly-queue/"

// NewMergeGroupEvent returns the event for the merge group at head, on the branch queueBranch.
// It takes Branch and PullNumber from that name, and leaves them zero if the name has another format.
func NewMergeGroupEvent(queueBranch, head string) Event {
	event := Event{Kind: MergeGroupQueued, Head: head}
	if match := regexp.MustCompile(QueueBranchPrefix + `(.+)/pr-(\d{1,9})-[^/]*$`).FindStringSubmatch(queueBranch); match != nil {
		event.Branch = match[1]
		event.PullNumber, _ = strconv.Atoi(match[2])
	}
	return event
}

// NeedsExpansion reports whether e identifies a repository, a branch or a commit, and therefore
// any number of changes, instead of one.
func (e Event) NeedsExpansion() bool {
	return e.Kind == BranchPushed || e.Kind == BranchWorkflowCompleted || e.Kind == CheckRequested || e.Kind == AppStarted
}
