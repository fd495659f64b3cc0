package githubtest

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
)

// Event is an event name and a snapshot of its payload.
type Event struct {
	Name    string
	Payload []byte
}

// EventFactory creates events from the current state of server.
type EventFactory struct {
	*sharedState
	server *Server
}

func (f *EventFactory) newEvent(name string, payload object) Event {
	payload["repository"], payload["installation"] = renderRepository(), object{"id": installationID}
	data, err := json.Marshal(payload)
	if err != nil {
		f.t.Fatal(err)
	}
	return Event{name, data}
}

// NewPullEvent returns a pull_request event.
func (f *EventFactory) NewPullEvent(number int, action string) Event {
	defer f.lock()()
	return f.newEvent("pull_request", object{"action": action, "number": number, "pull_request": renderPull(*f.server.Pulls.pulls[number-1])})
}

// NewCommentEvent returns an issue_comment event.
func (f *EventFactory) NewCommentEvent(id int64, action string) Event {
	defer f.lock()()
	comment := f.server.Comments.findComment(id)
	issue := object{"number": comment.PullNumber, "pull_request": object{}}
	return f.newEvent("issue_comment", object{"action": action, "issue": issue, "comment": renderComment(*comment)})
}

// NewMergeGroupEvent returns the merge_group event of a group whose last pull request is lastPullNumber.
func (f *EventFactory) NewMergeGroupEvent(branch string, lastPullNumber int, parent, head string) Event {
	return f.newEvent("merge_group", object{"action": "checks_requested", "merge_group": object{
		"base_ref": "refs/heads/" + branch, "base_sha": parent, "head_sha": head,
		"head_ref": fmt.Sprintf("refs/heads/gh-readonly-queue/%s/pr-%d-%s", branch, lastPullNumber, parent),
	}})
}

// NewPushEvent returns a push event.
func (f *EventFactory) NewPushEvent(branch, before, after string) Event {
	return f.newEvent("push", object{"ref": "refs/heads/" + branch, "before": before, "after": after})
}

// NewRerequestEvent returns the check_run event that requests a re-run of the check on head.
func (f *EventFactory) NewRerequestEvent(head string) Event {
	return f.newEvent("check_run", object{"action": "rerequested", "check_run": object{"head_sha": head}})
}

// NewWorkflowRunEvent returns the workflow_run event for the completion of runID.
func (f *EventFactory) NewWorkflowRunEvent(runID int64) Event {
	defer f.lock()()
	return f.newEvent("workflow_run", object{"action": "completed", "workflow_run": renderRun(*f.server.Workflows.findRun(runID))})
}

// PrepareRunner writes the payload of event to directory, and returns a runner's environment variables.
func (f *EventFactory) PrepareRunner(event Event, directory string) map[string]string {
	path := filepath.Join(directory, "event.json")
	if err := os.WriteFile(path, event.Payload, 0o600); err != nil {
		f.t.Fatal(err)
	}
	return map[string]string{
		"GITHUB_SERVER_URL":   f.server.ServerURL,
		"GITHUB_API_URL":      f.server.APIURL,
		"GITHUB_GRAPHQL_URL":  f.server.GraphQLURL,
		"GITHUB_REPOSITORY":   Owner + "/" + Name,
		"GITHUB_RUN_ID":       "99",
		"GITHUB_EVENT_NAME":   event.Name,
		"GITHUB_EVENT_PATH":   path,
		"GITHUB_OUTPUT":       filepath.Join(directory, "output"),
		"GITHUB_STEP_SUMMARY": filepath.Join(directory, "summary"),
		"GITHUB_WORKSPACE":    directory,
		"RUNNER_TEMP":         directory,
		"INPUT_GITHUB-TOKEN":  Token,
	}
}

// DeliverWebhook signs event with secret, posts it to url, and returns the response status.
func (f *EventFactory) DeliverWebhook(url, secret string, event Event) int {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), http.MethodPost, url, bytes.NewReader(event.Payload))
	if err != nil {
		f.t.Fatal(err)
	}
	signature := hmac.New(sha256.New, []byte(secret))
	signature.Write(event.Payload)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-GitHub-Event", event.Name)
	request.Header.Set("X-GitHub-Delivery", rand.Text())
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", signature.Sum(nil)))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		f.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}
