package workflows

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

func decodeYAML[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := yaml.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestWorkflowsMatchActionMetadata(t *testing.T) {
	metadata, err := os.ReadFile("../../../../action.yml")
	if err != nil {
		t.Fatal(err)
	}
	action := decodeYAML[struct{ Inputs, Outputs map[string]any }](t, metadata)
	examplePaths, _ := filepath.Glob("../../../../examples/workflows/*.yml")
	if len(examplePaths) == 0 {
		t.Fatal("no example workflows")
	}
	for _, path := range append(examplePaths, "default.yml", "pull_request.yml") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, reference := range regexp.MustCompile(`steps\.gatekeeper\.outputs\.([\w-]+)`).FindAllSubmatch(text, -1) {
			if action.Outputs[string(reference[1])] == nil {
				t.Errorf("the Action has no output %s", reference[1])
			}
		}
		// GitHub would count a skipped job with the required check's name as a pass.
		for id, job := range decodeYAML[struct {
			Jobs map[string]struct {
				Name  string
				Steps []struct {
					ID   string
					With map[string]any
				}
			}
		}](t, text).Jobs {
			if id == "gatekeeper" || job.Name != "" {
				t.Errorf("the job %s may have the name of the required check", id)
			}
			for _, step := range job.Steps {
				for input := range step.With {
					if step.ID == "gatekeeper" && action.Inputs[input] == nil {
						t.Errorf("%s: the Action has no input %s", path, input)
					}
				}
			}
		}
	}
	if isProtected, err := gatekeeper.IsProtected(t.Context(), sourcetest.NewSnapshot(map[string]string{Path: ""}), Path); !isProtected {
		t.Errorf("the default settings do not freeze the workflow: %v", err)
	}
}

func TestDefaultWorkflowQuotesBranchName(t *testing.T) {
	const branch = `release/"1.0"`
	workflow := decodeYAML[struct {
		On map[string]struct{ Branches []string }
	}](t, RenderDefault(branch))
	if got := workflow.On["push"].Branches; !slices.Equal(got, []string{branch}) {
		t.Errorf("push branches = %q, expected only %q", got, branch)
	}
}
