package gatekeeper_test

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// files maps paths to their new content.
type files = map[string]string

// Special contents in files.
const (
	removed   = "\x00removed"
	symlink   = "\x00symlink"
	submodule = "\x00submodule"
)

// fakeRepository is a repository in memory, in which every change starts from the tip of main.
type fakeRepository struct {
	*fakeGit
	t testing.TB
}

func newRepository(t testing.TB, initial files) *fakeRepository {
	repo := &fakeRepository{&fakeGit{blobs: map[string]string{}, trees: map[string]map[string]source.Entry{}, parents: map[string][]string{}}, t}
	repo.mergeUncheckedChange(initial)
	return repo
}

func hashText(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// commit makes a commit on top of main, without merging it.
func (repo *fakeRepository) commit(changes ...files) string {
	return repo.createChildCommit(repo.main, changes...)
}

func (repo *fakeRepository) createChildCommit(parent string, changes ...files) string {
	tree := map[string]source.Entry{}
	maps.Copy(tree, repo.trees[parent])
	for _, change := range changes {
		for path, content := range change {
			delete(tree, path)
			if content != removed {
				mode := cmp.Or(map[string]uint32{symlink: 0o120000, submodule: 0o160000}[content], 0o100644)
				tree[path], repo.blobs[hashText(content)] = source.Entry{ID: hashText(content), Mode: mode}, content
			}
		}
	}
	return repo.commitTree(tree, strings.Fields(parent)...)
}

// mergeUncheckedChange merges a change without checking it.
func (repo *fakeRepository) mergeUncheckedChange(changes ...files) {
	repo.main = repo.commit(changes...)
}

func (repo *fakeRepository) readFile(path string) string {
	return repo.blobs[repo.trees[repo.main][path].ID]
}

func (repo *fakeRepository) checkWithRequest(request gatekeeper.Request, changes ...files) checkResult {
	repo.t.Helper()
	return repo.checkCommit(request, repo.commit(changes...))
}

func (repo *fakeRepository) checkCommit(request gatekeeper.Request, head string) checkResult {
	repo.t.Helper()
	request.Base, request.Head = repo.main, head
	result, err := gatekeeper.Check(context.Background(), repo, request)
	if err != nil {
		repo.t.Fatal(err)
	}
	return checkResult{repo.t, result}
}

func (repo *fakeRepository) check(changes ...files) checkResult {
	repo.t.Helper()
	return repo.checkWithRequest(gatekeeper.Request{}, changes...)
}

// merge requires a change to pass, and merges it.
func (repo *fakeRepository) merge(changes ...files) checkResult {
	repo.t.Helper()
	result := repo.check(changes...).assertPasses()
	repo.main = result.Head
	return result
}

// mergeRatifiedChange requires a change to need ratification and nothing else, and merges it.
func (repo *fakeRepository) mergeRatifiedChange(changes ...files) checkResult {
	repo.t.Helper()
	subjects := repo.check(changes...).ListUnratifiedSubjects()
	if len(subjects) == 0 {
		repo.t.Fatal("the change needs no ratification")
	}
	result := repo.checkWithRequest(gatekeeper.Request{Ratifications: []report.Ratification{{Author: "maintainer", Subjects: subjects}}}, changes...).assertPasses()
	repo.main = result.Head
	return result
}

type checkResult struct {
	t testing.TB
	*report.Report
}

func (result checkResult) listCodes(filter func(report.Finding) bool) []report.Code {
	var codes []report.Code
	for _, finding := range result.Findings {
		if filter(finding) {
			codes = append(codes, finding.Code)
		}
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

// assertBlockedBy requires exactly these codes to block.
func (result checkResult) assertBlockedBy(expected ...report.Code) checkResult {
	result.t.Helper()
	slices.Sort(expected)
	got := result.listCodes(func(f report.Finding) bool { return f.Severity.IsBlocking() })
	if !slices.Equal(got, expected) || (result.Verdict == report.Pass) != (len(expected) == 0) {
		result.t.Fatalf("verdict %s, blocked by %v; expected %v\n%+v", result.Verdict, got, expected, result.Findings)
	}
	return result
}

func (result checkResult) assertPasses() checkResult {
	result.t.Helper()
	return result.assertBlockedBy()
}

// assertWarnings requires exactly these codes to be warnings.
func (result checkResult) assertWarnings(expected ...report.Code) checkResult {
	result.t.Helper()
	slices.Sort(expected)
	if got := result.listCodes(func(f report.Finding) bool { return f.Severity == report.Warning }); !slices.Equal(got, expected) {
		result.t.Fatalf("warnings are %v, expected %v\n%+v", got, expected, result.Findings)
	}
	return result
}

func (result checkResult) assertMessageContains(text string) checkResult {
	result.t.Helper()
	if !slices.ContainsFunc(result.Findings, func(f report.Finding) bool { return strings.Contains(f.Message, text) }) {
		result.t.Fatalf("no message contains %q\n%+v", text, result.Findings)
	}
	return result
}
