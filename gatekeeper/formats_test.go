package gatekeeper_test

import (
	"fmt"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func newLogFixture(t *testing.T, candidateKeys, metrics, frozen string) *fakeRepository {
	return newRepository(t, files{"frozen.csv": frozen, "gates.yaml": fmt.Sprintf("gates:\n  log:\n    locked: true\n"+
		"    tables: {real: {path: frozen.csv}, candidate: {path: log.json, %s}}\n    metrics: {%s}\n    rules: {rate: {bounds: {rate: {min: 0.5}}}}\n", candidateKeys, metrics)})
}

func TestLeaderboardTakesItsDenominatorFromTheFrozenTable(t *testing.T) {
	const metric, instances = "rate: {compute: mean, value: resolved}", "instance_id\na__b-1\na__b-2\na__b-3\n"
	repo := newLogFixture(t, "format: swe-bench, same_rows: {as: real, keys: [instance_id]}", metric, instances)
	repo.check(files{"log.json": `{"resolved": ["a__b-1", "a__b-3"]}`}).assertPasses()
	repo.check(files{"log.json": `{"resolved": ["a__b-1"]}`}).assertBlockedBy(report.GateFailed)
	repo.check(files{"log.json": `{"resolved": ["a__b-1", "a__b-4", "a__b-5"]}`}).assertBlockedBy(report.DataInvalid)
	repo.check(files{"log.json": `{"resolved_instances": 3, "resolved_ids": ["a__b-1", "a__b-3"]}`}).assertBlockedBy(report.RunMisreported)
	newLogFixture(t, "format: swe-bench", metric, instances).check(files{"log.json": `{"resolved": ["a__b-1"]}`}).assertBlockedBy(report.DataInvalid)
}

func TestMetricMayNotAggregateOverFilters(t *testing.T) {
	log := files{"log.json": `{"doc_id": 0, "resps": [], "filter": "strict", "acc": 0}` + "\n" + `{"doc_id": 0, "resps": [], "filter": "lax", "acc": 1}`}
	for selection, expected := range map[string][]report.Code{
		"":                                 {report.DataInvalid},
		", where: {filter: [lax, strict]}": {report.DataInvalid},
		", where: {filter: lax}":           nil,
		", by: {filter: [lax, strict]}":    {report.GateFailed},
	} {
		result := newLogFixture(t, "format: lm-eval", "rate: {compute: mean, value: acc"+selection+"}", "id\n1\n").check(log)
		if expected == nil {
			result.assertPasses()
		} else {
			result.assertBlockedBy(expected...)
		}
	}
}
