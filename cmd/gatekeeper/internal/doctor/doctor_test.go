package doctor_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/doctor"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/workflows"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
)

const workflow = "on: pull_request_target\nenvironment: gatekeeper\npermissions: {statuses: write}\nwith:\n  key: secret\n"

// runCommand sends the request of a printed `gh api` command. The server validates it against GitHub's OpenAPI description.
func runCommand(t *testing.T, server *githubtest.Server, command string) {
	t.Helper()
	match := regexp.MustCompile(`^echo '(.*)' \| gh api --method (\w+) 'repos/\{owner\}/\{repo\}/(.*)' --input -$`).FindStringSubmatch(command)
	if match == nil {
		t.Fatalf("the command %s is not a gh api request", command)
	}
	request, _ := http.NewRequestWithContext(t.Context(), match[2], server.APIURL+"/repos/lab/model/"+match[3], strings.NewReader(match[1]))
	request.Header = http.Header{"Authorization": {"Bearer " + githubtest.Token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	if response.Body.Close(); response.StatusCode >= http.StatusMultipleChoices {
		t.Errorf("%s returned status %d", command, response.StatusCode)
	}
}

func listProblems(t *testing.T, server *githubtest.Server) []doctor.Diagnosis {
	t.Helper()
	client, err := github.NewClient(github.Endpoints{Server: server.ServerURL}, forge.RepositoryName{Owner: githubtest.Owner, Name: githubtest.Name}, githubtest.Token)
	if err != nil {
		t.Fatal(err)
	}
	settings := &gatekeeper.Settings{ProtectedBranches: []string{"release/1"}, Signers: []string{"key"}, Frozen: []string{".github/workflows/**"}}
	diagnoses, err := doctor.Examine(t.Context(), client, doctor.Deployment{DefaultBranch: "main", IsPublic: true, Settings: settings, Workflow: workflow})
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(diagnoses, doctor.Diagnosis.IsHealthy)
}

func TestPrintedCommandsCorrectEveryProblem(t *testing.T) {
	server := githubtest.NewServer(t, t.TempDir())
	problems := listProblems(t, server)
	if len(problems) != 5 {
		t.Fatalf("problems = %+v, expected two required checks, the ledger, the policy and the environment", problems)
	}
	for i, problem := range problems {
		for _, command := range problem.Commands {
			runCommand(t, server, command)
		}
		if remaining := listProblems(t, server); len(remaining) != len(problems)-i-1 {
			t.Errorf("after correcting %q, problems = %+v, expected one fewer", problem.Message, remaining)
		}
	}
	runCommand(t, server, regexp.MustCompile(`"conditions":.*\]\}\},"rules"`).ReplaceAllString(workflows.FormatPolicyCommand(), `"rules"`))
	runCommand(t, server, workflows.ListEnvironmentCommands("*")[1])
	if problems := listProblems(t, server); len(problems) != 2 || problems[0].Status != doctor.Unsafe || problems[1].Status != doctor.Unsafe {
		t.Errorf("problems = %+v, expected the unscoped policy and the open environment", problems)
	}
}

func TestUnreadableSettingIsNotHealthy(t *testing.T) {
	server := githubtest.NewServer(t, t.TempDir())
	server.DenyOperations("repos/get-branch-rules", "actions/get-repo-actions-policies")
	unknown := slices.DeleteFunc(listProblems(t, server), func(problem doctor.Diagnosis) bool { return problem.Status != doctor.Unknown })
	if len(unknown) != 4 {
		t.Errorf("unreadable settings = %+v, expected two branches, the ledger and the policies", unknown)
	}
}
