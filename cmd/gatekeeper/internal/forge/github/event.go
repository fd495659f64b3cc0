package github

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"

	api "github.com/google/go-github/v93/github"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

var (
	// ErrUnknownEvent matches an event type that Gatekeeper does not handle.
	ErrUnknownEvent = errors.New("unknown event")
	// ErrSignature matches a delivery that was not signed with the webhook secret.
	ErrSignature = errors.New("the signature does not match the webhook secret")
)

// ReadDelivery verifies the signature of a webhook request with secret, and parses its event.
func ReadDelivery(request *http.Request, secret []byte) (forge.Event, error) {
	const maxPayloadBytes = 25 << 20
	signature := request.Header.Get(api.SHA256SignatureHeader)
	// go-github would accept SHA-1 and an empty secret.
	if len(secret) == 0 || !strings.HasPrefix(signature, "sha256=") {
		return forge.Event{}, ErrSignature
	}
	payload, err := io.ReadAll(io.LimitReader(request.Body, maxPayloadBytes))
	if err != nil {
		return forge.Event{}, err
	}
	if api.ValidateSignature(signature, payload, secret) != nil {
		return forge.Event{}, ErrSignature
	}
	return parseEvent(api.WebHookType(request), payload)
}

// eventPayload declares only the fields that Gatekeeper uses. The others have different types
// on other servers, such as Gitea.
type eventPayload struct {
	Action     string
	Repository struct {
		Name  string
		Owner struct{ Login string }
	}
	Installation struct{ ID int64 }

	Number      int
	PullRequest struct {
		Number int
		Head   struct{ SHA string }
	} `json:"pull_request"`

	Issue struct {
		Number      int
		PullRequest *struct{} `json:"pull_request"`
	}
	Comment struct {
		ID   int64
		Body string
		User struct{ Type string }
	}
	Changes struct{ Body struct{ From string } }

	Ref, Before string
	Deleted     bool

	MergeGroup struct {
		headPayload
		HeadRef string `json:"head_ref"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`
	CheckRun    headPayload `json:"check_run"`
	CheckSuite  headPayload `json:"check_suite"`
	WorkflowRun struct {
		headPayload
		ID                      int64
		Path, Event, Conclusion string
		HeadBranch              string             `json:"head_branch"`
		HeadRepository          struct{ ID int64 } `json:"head_repository"`
	} `json:"workflow_run"`
}

type headPayload struct {
	HeadSHA string `json:"head_sha"`
}

var eventConverters = map[string]func(*eventPayload) forge.Event{
	"check_run":           convertCheckEvent,
	"check_suite":         convertCheckEvent,
	"issue_comment":       convertCommentEvent,
	"merge_group":         convertMergeGroupEvent,
	"pull_request":        convertPullEvent,
	"pull_request_target": convertPullEvent,
	"push":                convertPushEvent,
	"workflow_run":        convertWorkflowRunEvent,
}

// parseEvent parses data as an event of the type name.
func parseEvent(name string, data []byte) (forge.Event, error) {
	convertEvent := eventConverters[name]
	if convertEvent == nil {
		return forge.Event{}, fmt.Errorf("%w %q", ErrUnknownEvent, name)
	}
	var payload eventPayload
	if err := json.Unmarshal(data, &payload); err != nil {
		return forge.Event{}, fmt.Errorf("parsing the %s event: %w", name, err)
	}
	event := convertEvent(&payload)
	if event.Head == "" && (event.Kind == forge.PullChanged || event.Kind == forge.MergeGroupQueued) {
		return forge.Event{}, fmt.Errorf("the %s event has no head commit", name)
	}
	event.Repository = forge.RepositoryName{Owner: payload.Repository.Owner.Login, Name: payload.Repository.Name}
	event.InstallationID = payload.Installation.ID
	return event, nil
}

func convertPullEvent(p *eventPayload) forge.Event {
	return forge.Event{Kind: forge.PullChanged, Action: p.Action, PullNumber: cmp.Or(p.PullRequest.Number, p.Number), Head: p.PullRequest.Head.SHA}
}

// convertCommentEvent omits the body of a bot's comment, which is never a command.
func convertCommentEvent(p *eventPayload) forge.Event {
	if p.Issue.PullRequest == nil {
		return forge.Event{}
	}
	event := forge.Event{Kind: forge.CommentChanged, PullNumber: p.Issue.Number, CommentID: p.Comment.ID}
	if p.Comment.User.Type != "Bot" {
		event.Body, event.OldBody = p.Comment.Body, p.Changes.Body.From
	}
	if p.Action == "created" {
		event.Kind = forge.CommentAdded
	}
	return event
}

func convertMergeGroupEvent(p *eventPayload) forge.Event {
	if p.Action == "destroyed" {
		return forge.Event{}
	}
	event := forge.NewMergeGroupEvent(p.MergeGroup.HeadRef, p.MergeGroup.HeadSHA)
	event.Branch = strings.TrimPrefix(p.MergeGroup.BaseRef, "refs/heads/")
	return event
}

// convertWorkflowRunEvent identifies a pull request by its head commit, because the payload
// omits the number of a pull request from a fork.
func convertWorkflowRunEvent(p *eventPayload) forge.Event {
	if p.Action != "completed" {
		return forge.Event{}
	}
	run := p.WorkflowRun
	event := forge.Event{Kind: forge.BranchWorkflowCompleted, Branch: run.HeadBranch}
	switch run.Event {
	case "pull_request", "pull_request_target":
		event = forge.Event{Kind: forge.CheckRequested, Head: run.HeadSHA}
	case "merge_group":
		event = forge.NewMergeGroupEvent(run.HeadBranch, run.HeadSHA)
	}
	event.Workflow = path.Base(run.Path)
	event.Run = forge.WorkflowRun{ID: run.ID, EventName: run.Event, Head: run.HeadSHA, HeadRepositoryID: run.HeadRepository.ID, Conclusion: run.Conclusion}
	return event
}

func convertPushEvent(p *eventPayload) forge.Event {
	branch, isBranch := strings.CutPrefix(p.Ref, "refs/heads/")
	if !isBranch || p.Deleted {
		return forge.Event{}
	}
	return forge.Event{Kind: forge.BranchPushed, Branch: branch, OldTip: p.Before}
}

func convertCheckEvent(p *eventPayload) forge.Event {
	if p.Action != "rerequested" {
		return forge.Event{}
	}
	return forge.Event{Kind: forge.CheckRequested, Head: cmp.Or(p.CheckRun.HeadSHA, p.CheckSuite.HeadSHA)}
}
