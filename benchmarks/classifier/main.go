// Command classifier times the classifier test, excluding start-up and file reading. It reads the
// samples that inputs.py writes, prints the scores in the Python baselines' format, and prints the
// elapsed seconds to standard error.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/gatekeeper/gatekeeper/analysis/boost"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
)

type benchmarkCase struct {
	Metric          string
	Seed            uint32
	Real, Candidate boost.Sample
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: classifier windows.json")
	}
	if err := runBenchmark(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func runBenchmark(ctx context.Context, path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var cases []benchmarkCase
	if err := json.Unmarshal(content, &cases); err != nil {
		return err
	}

	start := time.Now()
	scores, err := parallel.Map(ctx, cases, func(t benchmarkCase) (float64, error) {
		return boost.ComputeTwoSampleAUC(ctx, t.Real, t.Candidate, boost.Options{Seed: t.Seed, Version: boost.Sklearn18})
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, time.Since(start).Seconds())

	values := map[string]map[uint32]float64{}
	for i, t := range cases {
		if values[t.Metric] == nil {
			values[t.Metric] = map[uint32]float64{}
		}
		values[t.Metric][t.Seed] = scores[i]
	}
	return json.NewEncoder(os.Stdout).Encode(values)
}
