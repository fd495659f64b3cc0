// Command mutate performs mutation testing. It applies a seeded sample of mutations (a replaced
// operator or a removed reporting call) to the given packages and lists the surviving mutants.
//
//	go run ./testdata/mutate -n 250 -then ./gatekeeper ./gatekeeper/internal/contract ./gatekeeper/internal/amendment
//
// All mutants are compiled into one binary and selected by $MUTANT, so each costs only a test run.
package main

import (
	"context"
	"encoding/json/v2"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var (
	mutantCount    = flag.Int("n", 250, "number of mutants to test")
	seed           = flag.String("seed", "0", "seed of the mutant sample")
	extraPackages  = flag.String("then", "", "comma-separated packages whose tests also run on surviving mutants")
	previousOutput = flag.String("only", "", "file with a previous run's output; only its surviving mutants are tested")
	timeout        = flag.Duration("timeout", 3*time.Minute, "duration after which a test run counts as failed")
)

func main() {
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(packages []string) error {
	tempDirectory, err := os.MkdirTemp("", "mutate")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tempDirectory)
	files, err := readPackages(packages)
	if err != nil {
		return err
	}
	mutants, err := sampleMutants(files)
	if err != nil {
		return err
	}
	t := testRunner{tempDirectory: tempDirectory, binaries: map[string]string{}}
	if err := t.writeOverlay(files, mutants); err != nil {
		return err
	}
	killedCount := 0
	for _, m := range mutants {
		suites := append([]string{filepath.Dir(m.path)}, strings.FieldsFunc(*extraPackages, func(r rune) bool { return r == ',' })...)
		failingSuite, err := t.findFailingSuite(suites, m.id)
		if err != nil {
			return err
		}
		if failingSuite == "" {
			fmt.Println(formatSurvivor(m))
			continue
		}
		killedCount++
		fmt.Printf("killed %s by %s\n", m.id, failingSuite)
	}
	fmt.Printf("%d of %d mutants killed\n", killedCount, len(mutants))
	return nil
}

func formatSurvivor(m *mutant) string {
	return fmt.Sprintf("SURVIVED %s %s:%d: %s", m.id, m.path, m.line, m.description)
}

// sampleMutants orders mutants by a hash of their text, so the sample is stable under unrelated edits.
func sampleMutants(files []*sourceFile) ([]*mutant, error) {
	var all []*mutant
	for _, f := range files {
		all = append(all, f.mutants...)
	}
	slices.SortFunc(all, func(a, b *mutant) int { return strings.Compare(a.id, b.id) })
	fmt.Printf("%d possible mutants\n", len(all))
	if *previousOutput == "" {
		return all[:min(*mutantCount, len(all))], nil
	}
	output, err := os.ReadFile(*previousOutput)
	return slices.DeleteFunc(all, func(m *mutant) bool { return !strings.Contains(string(output), "SURVIVED "+m.id) }), err
}

// testRunner builds each package's tests once, with an overlay of the mutated sources.
type testRunner struct {
	tempDirectory string
	binaries      map[string]string
}

const switchSource = `package %s

import "os"

var activeMutant = os.Getenv("MUTANT")
`

func (t *testRunner) writeOverlay(files []*sourceFile, selected []*mutant) error {
	texts := map[string]string{}
	for _, f := range files {
		texts[f.path] = f.renderMutatedSource(0, len(f.text), selected)
		texts[filepath.Join(filepath.Dir(f.path), "active_mutant.go")] = fmt.Sprintf(switchSource, f.pkg)
	}
	replace := map[string]string{}
	for i, path := range slices.Sorted(maps.Keys(texts)) {
		replace[path] = filepath.Join(t.tempDirectory, fmt.Sprint(i, ".go"))
		if err := os.WriteFile(replace[path], []byte(texts[path]), 0o600); err != nil {
			return err
		}
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(t.tempDirectory, "overlay.json"), overlay, 0o600)
}

func (t *testRunner) findFailingSuite(suites []string, mutant string) (string, error) {
	visited := map[string]bool{}
	for _, suite := range suites {
		if suite = filepath.Clean(suite); visited[suite] {
			continue
		}
		visited[suite] = true
		if err := t.buildTests(suite); err != nil {
			return "", err
		}
		if t.runTests(suite, mutant) != nil {
			return suite, nil
		}
	}
	return "", nil
}

func (t *testRunner) buildTests(suite string) error {
	if t.binaries[suite] != "" {
		return nil
	}
	t.binaries[suite] = filepath.Join(t.tempDirectory, fmt.Sprint(len(t.binaries), ".test"))
	build := exec.Command("go", "test", "-c", "-vet=off", "-overlay", filepath.Join(t.tempDirectory, "overlay.json"), "-o", t.binaries[suite], "./"+suite)
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", suite, err, output)
	}
	if err := t.runTests(suite, ""); err != nil {
		return fmt.Errorf("the tests of %s fail with no mutant: %w", suite, err)
	}
	return nil
}

func (t *testRunner) runTests(suite, mutant string) error {
	ctx, cancel := context.WithTimeout(context.Background(), *timeout)
	defer cancel()
	// A mutant may loop or allocate indefinitely, so the shell limits its CPU time and memory.
	test := exec.CommandContext(ctx, "sh", "-c", `ulimit -t 30; ulimit -d 2000000; exec "$0" -test.failfast`, t.binaries[suite])
	test.Dir, test.Env = suite, append(os.Environ(), "MUTANT="+mutant)
	return test.Run()
}
