package github

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

func TestReadDeliveryVerifiesSignature(t *testing.T) {
	// GitHub's published example.
	const (
		secret    = "It's a Secret to Everybody"
		body      = "Hello, World!"
		signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	)
	for name, test := range map[string]struct {
		secret, body, signature string
		isValid                 bool
	}{
		"published":    {secret, body, signature, true},
		"other body":   {secret, body + " ", signature, false},
		"other secret": {"secret", body, signature, false},
		"unsigned":     {secret, body, "", false},
		"no secret":    {"", body, "", false},
		"SHA-1":        {secret, body, "sha1=01dc10d0c83e72ed246219cdd91669667fe2ca59", false},
	} {
		request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(test.body))
		request.Header.Set("X-Hub-Signature-256", test.signature)
		if _, err := ReadDelivery(request, []byte(test.secret)); errors.Is(err, ErrSignature) == test.isValid {
			t.Errorf("%s: ReadDelivery error = %v, expected validity %t", name, err, test.isValid)
		}
	}
}

func TestParseEventHandlesIrrelevantAndInvalidPayloads(t *testing.T) {
	for _, test := range [][2]string{
		{"issue_comment", `{"action":"created","issue":{"number":1},"comment":{"body":"/ratify"}}`},
		{"issue_comment", `{"action":"created","issue":{"number":1,"pull_request":null}}`},
		{"push", `{"ref":"refs/tags/v1"}`},
		{"push", `{"ref":"refs/heads/topic","deleted":true}`},
		{"merge_group", `{"action":"destroyed"}`},
		{"check_run", `{"action":"completed"}`},
	} {
		if event, err := parseEvent(test[0], []byte(test[1])); err != nil || event.Kind != forge.Irrelevant {
			t.Errorf("parseEvent(%v) = %+v, %v; expected an irrelevant event", test, event, err)
		}
	}
	for _, test := range [][2]string{{"schedule", `{}`}, {"release", `{}`}, {"pull_request", `{}`}, {"merge_group", `{}`}, {"push", `[`}} {
		if event, err := parseEvent(test[0], []byte(test[1])); err == nil {
			t.Errorf("parseEvent(%v) = %+v, expected an error", test, event)
		}
	}
}

func TestParseEventReadsOnlyRequiredFields(t *testing.T) {
	// As in Gitea's payloads, issue.repository.owner is a string.
	const payload = `{"action":"created","repository":{"name":"model","owner":{"login":"lab"},"created_at":"unknown"},"installation":null,
		"issue":{"number":3,"repository":{"owner":"lab"},"pull_request":{"merged":false}},"comment":{"id":7,"body":"/ratify","user":{"type":"User"}}}`
	expected := forge.Event{Kind: forge.CommentAdded, Repository: forge.RepositoryName{Owner: "lab", Name: "model"}, PullNumber: 3, CommentID: 7, Body: "/ratify"}
	if event, err := parseEvent("issue_comment", []byte(payload)); event != expected || err != nil {
		t.Errorf("got %+v, %v", event, err)
	}
	expected.Body = ""
	if event, err := parseEvent("issue_comment", []byte(strings.Replace(payload, "User", "Bot", 1))); event != expected || err != nil {
		t.Errorf("a bot's comment: got %+v, %v", event, err)
	}
}

func TestEndpointsDeriveDefaults(t *testing.T) {
	for endpoints, expected := range map[Endpoints]Endpoints{
		{}:                               {"https://github.com", "https://api.github.com", "https://api.github.com/graphql"},
		{Server: "https://ghe.example/"}: {"https://ghe.example", "https://ghe.example/api/v3", "https://ghe.example/api/graphql"},
		{Server: "https://x.example", API: "https://api.x.example"}: {"https://x.example", "https://api.x.example", "https://api.x.example/graphql"},
	} {
		if got := endpoints.withDefaults(); got != expected {
			t.Errorf("withDefaults(%+v) = %+v, expected %+v", endpoints, got, expected)
		}
	}
}
