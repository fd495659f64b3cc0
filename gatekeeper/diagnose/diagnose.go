// Package diagnose helps to choose a gate's bounds and to analyze its failures. It estimates noise floors
// from real data, and finds the features that distinguish a candidate from it. It produces no verdicts.
package diagnose

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/twosample"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
)

// randomAUC is the AUC of a random classifier.
const randomAUC = 0.5

// Progress receives the number of completed tasks. Calls are serialized. It may be nil.
type Progress func(done, total int)

// runTasks runs tasks concurrently, and calls p after each.
func (p Progress) runTasks(ctx context.Context, tasks []func() error) error {
	var mu sync.Mutex
	done := 0
	return parallel.ForEach(ctx, len(tasks), func(i int) error {
		err := tasks[i]()
		mu.Lock()
		defer mu.Unlock()
		if done++; p != nil {
			p(done, len(tasks))
		}
		return err
	})
}

// getClassifier returns the options of m if it is a c2st_auc metric, and nil otherwise.
func getClassifier(m *gate.Metric) *twosample.Classifier {
	if m.Computed == nil {
		return nil
	}
	classifier, _ := m.Computed.Options.(*twosample.Classifier)
	return classifier
}

// convertUndefinedToNaN replaces a metric.Undefined error with the value NaN.
func convertUndefinedToNaN(value float64, err error) (float64, error) {
	if _, undefined := errors.AsType[metric.UndefinedError](err); undefined {
		return math.NaN(), nil
	}
	return value, err
}
