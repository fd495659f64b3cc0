package strictjson_test

import (
	"slices"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
)

type stage struct {
	strictjson.Entry
	Retries int `json:"retries" minimum:"1"`
}

type pipeline struct {
	Mode   string   `json:"mode" enum:"fast,full"`
	Tags   []string `json:"tags"`
	Stages []*stage `json:"stages"`
}

func listPointers(problems []strictjson.Problem) (pointers []string) {
	for _, problem := range problems {
		pointers = append(pointers, problem.Pointer)
	}
	return pointers
}

func TestDecodePreservesEntryOrder(t *testing.T) {
	var actual pipeline
	problems := strictjson.Decode([]byte(`{"tags": "one", "stages": {"z": {}, "a/b": {"retries": 2}}}`), &actual)
	if problems != nil || !slices.Equal(actual.Tags, []string{"one"}) || !slices.Equal(strictjson.ListNames(actual.Stages), []string{"z", "a/b"}) {
		t.Fatalf("got %+v with problems %+v", actual, problems)
	}
	if last := actual.Stages[1]; last.Retries != 2 || last.Pointer() != "/stages/a~1b" {
		t.Errorf("last stage = %+v, expected 2 retries at /stages/a~1b", last)
	}
}

func TestDecodeReportsEveryProblem(t *testing.T) {
	var actual pipeline
	problems := strictjson.Decode([]byte(`{"mode": "slow", "tag": 1, "tags": [null, "", 2], "stages": {"a": {"retries": 0}, "b": {}}}`), &actual)
	if expected := []string{"/mode", "/tag", "/tags/0", "/tags/1", "/tags/2", "/stages/a/retries"}; !slices.Equal(listPointers(problems), expected) {
		t.Errorf("got %+v, expected problems at %+v", problems, expected)
	}
	if !actual.Stages[0].Invalid || actual.Stages[1].Invalid {
		t.Error("expected only the stage a to be invalid")
	}
}

func TestDecoderLimitsEntries(t *testing.T) {
	for maxEntries, expected := range map[int][]string{1: {"/stages"}, 2: nil} {
		decoder := strictjson.Decoder{MaxEntries: maxEntries}
		decoder.Decode("", []byte(`{"stages": {"a": {}, "b": {}}}`), new(pipeline))
		if !slices.Equal(listPointers(decoder.Problems), expected) {
			t.Errorf("MaxEntries %d: problems = %+v, expected them at %+v", maxEntries, decoder.Problems, expected)
		}
	}
}
