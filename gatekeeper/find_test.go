package gatekeeper_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

func TestFind(t *testing.T) {
	snapshot := sourcetest.NewSnapshot(files{"gates.yaml": modelGate, "runs/model/a/run.json": "{}", "README.md": ""})
	for name, run := range map[string]string{"model": "", "runs/model/a/run.json": "runs/model/a/run.json"} {
		if jobs, err := gatekeeper.FindJobs(t.Context(), snapshot, name); err != nil || len(jobs) != 1 || jobs[0].Gate != "model" || jobs[0].Run != run {
			t.Errorf("FindJobs(%s) = %+v, %v; expected one job of model", name, jobs, err)
		}
	}
	for _, name := range []string{"README.md", "runs/model/b/run.json"} {
		if _, err := gatekeeper.FindJobs(t.Context(), snapshot, name); !strings.Contains(fmt.Sprint(err), "The gates are: model") {
			t.Errorf("FindJobs(%s) error = %v, expected the list of gates", name, err)
		}
	}
	if _, err := gatekeeper.FindJobs(t.Context(), sourcetest.NewSnapshot(newContractFiles("g: {locked: true}")), "g"); !strings.Contains(fmt.Sprint(err), "gatekeeper init") {
		t.Errorf("FindJobs error = %v, expected the reason why the gate is not scored", err)
	}
}
