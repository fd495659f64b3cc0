package presets

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
)

var lmEval = Preset{
	Name: "lm-eval", Keys: []string{"task", "doc_id", "filter"}, Variant: "filter", VariantScope: "task",
	Matches:   func(s *Sample) bool { return isLMEvalSample(s.first) || isLMEvalResults(s.first) },
	NewReader: func(log *Log) Reader { return &lmEvalReader{log: log, tasks: map[string]*lmEvalTask{}} },
}

func isLMEvalSample(record object) bool {
	return !record["doc_id"].isNull() && (record["filtered_resps"] != nil || record["resps"] != nil)
}

func isLMEvalResults(record object) bool {
	return record["results"].getKind() == '{' && (record["n-samples"] != nil || record["n-shot"] != nil)
}

var getSamplesNameRegexp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^samples_(.+)_\d{4}-\d\d-\d\dT[^_]*$`) })

// meanMetrics are averaged unless a task's configuration names another aggregation.
var meanMetrics = []string{"acc", "exact_match", "acc_norm"}

// lmEvalReader reads the samples files of lm-evaluation-harness, and checks them against each results file.
type lmEvalReader struct {
	log     *Log
	tasks   map[string]*lmEvalTask
	results []lmEvalResults
}

type lmEvalResults struct {
	path    string
	content object
}

type lmEvalTask struct {
	path          string
	seen          map[[2]string]bool
	countByFilter map[string]int
	// scores is keyed as in the results file, by "METRIC,FILTER".
	scores map[string][]float64
}

func (r *lmEvalReader) ReadFile(ctx context.Context, file *datafile.File) error {
	name := "unnamed"
	if match := getSamplesNameRegexp().FindStringSubmatch(path.Base(file.Path)); match != nil {
		name = match[1]
	}
	name = cmp.Or(r.log.Captures["task"], name)
	task := &lmEvalTask{file.Path, map[[2]string]bool{}, map[string]int{}, map[string][]float64{}}
	return forEachObject(ctx, file, func(record object, line int) error {
		switch other := r.tasks[name]; {
		case isLMEvalResults(record):
			return r.addResults(file.Path, record)
		case !isLMEvalSample(record):
			return newWrongFormatError("a samples or results file of lm-evaluation-harness")
		case other != nil && other != task:
			return datafile.Errorf("this file and %s have the samples of the same task. Remove the older run, or name each file samples_TASK_TIME.jsonl.", other.path)
		}
		r.tasks[name] = task
		return r.addSample(name, task, record, line)
	})
}

func (r *lmEvalReader) addResults(path string, record object) error {
	content, byteCount := object{}, 0
	for _, key := range []string{"results", "configs", "group_subtasks", "n-samples"} {
		content[key], byteCount = slices.Clone(record[key]), byteCount+len(record[key])+cellOverheadBytes
	}
	if r.results, r.log.byteCount = append(r.results, lmEvalResults{path, content}), r.log.byteCount+byteCount; r.log.byteCount > maxLogBytes || len(r.results) > maxObjectMembers {
		return newTooManyRecordsError()
	}
	return nil
}

func (r *lmEvalReader) addSample(name string, task *lmEvalTask, record object, line int) error {
	filter := cmp.Or(record["filter"].toText(), "none")
	key := [2]string{record["doc_id"].toText(), filter}
	if task.seen[key] {
		return datafile.Errorf("line %d repeats the doc_id and filter of an earlier line. Use the log of one run, from a version that records each line's filter.", line)
	}
	task.seen[key] = true
	task.countByFilter[filter]++
	columns := object{"task": encodeText(name), "filter": encodeText(filter)}
	for _, column := range []string{"doc_id", "target", "doc_hash", "prompt_hash"} {
		columns[column] = record[column]
	}
	// A multiple-choice task has log-likelihoods there instead of text.
	for column, cell := range map[string]value{"completion": record["resps"].getItem(0).getItem(0), "answer": record["filtered_resps"].getItem(0)} {
		if !cell.isList() {
			columns[column] = cell
		}
	}
	var metrics []string
	for _, metric := range record["metrics"].iterateItems() {
		if metrics = append(metrics, metric.toText()); len(metrics) > maxObjectMembers {
			return newTooManyRecordsError()
		}
	}
	if metrics == nil {
		metrics = meanMetrics
	}
	for _, metric := range metrics {
		if score, ok := record[metric].toNumber(); ok {
			columns[metric], r.log.Score = record[metric], cmp.Or(r.log.Score, metric)
			task.scores[metric+","+filter] = append(task.scores[metric+","+filter], score)
			r.log.byteCount += cellOverheadBytes
		}
	}
	return r.log.addRecord("line", line, columns, record)
}

func (r *lmEvalReader) Finish() error {
	for _, name := range slices.Sorted(maps.Keys(r.tasks)) {
		if counts := slices.Collect(maps.Values(r.tasks[name].countByFilter)); slices.Min(counts) != slices.Max(counts) {
			return input.Errorf(r.tasks[name].path, "the filters have different numbers of samples, so the log is truncated. Run the evaluation again.")
		}
	}
	for _, results := range r.results {
		if err := r.checkResults(results.content); err != nil {
			return datafile.SetErrorPath(results.path, err)
		}
	}
	return nil
}

func (r *lmEvalReader) checkResults(content object) error {
	aggregates, sizes, groups, configs := content["results"].toObject(), content["n-samples"].toObject(), content["group_subtasks"].toObject(), content["configs"].toObject()
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if err := checkLMEvalGroup(name, groups[name], aggregates, sizes); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(aggregates)) {
		if groups[name].countItems() > 0 {
			continue
		}
		size := sizes[name].toObject()
		original, _ := size["original"].toNumber()
		effective, hasSize := size["effective"].toNumber()
		var problems []string
		if r.tasks[name] == nil {
			problems = append(problems, "has no samples file in the table's path (run with --log_samples, and name the output directory)")
		}
		if hasSize && effective < original && !r.log.AllowsSubset {
			problems = append(problems, fmt.Sprintf("was cut to %g of its %g documents (run without --limit, or fix the subset with \"same_rows\")", effective, original))
		}
		if problems != nil {
			return datafile.Errorf("task %.80q %s.", name, strings.Join(problems, ", and "))
		}
		if err := r.tasks[name].checkAggregates(name, aggregates[name].toObject(), size, configs[name]); err != nil {
			return err
		}
	}
	return nil
}

func (t *lmEvalTask) checkAggregates(name string, claims, size object, config value) error {
	if err := checkAggregate(fmt.Sprintf("the number of samples of %.80q", name), size["effective"], float64(len(t.seen)/len(t.countByFilter))); err != nil {
		return err
	}
	aggregationByMetric := map[string]string{}
	for _, entry := range config.getMember("metric_list").iterateItems() {
		aggregationByMetric[entry.getMember("metric").toText()] = entry.getMember("aggregation").toText()
	}
	for _, key := range slices.Sorted(maps.Keys(claims)) {
		metric, filter, hasFilter := strings.Cut(key, ",")
		if aggregation := aggregationByMetric[metric]; !hasFilter || aggregation != "mean" && (aggregation != "" || !slices.Contains(meanMetrics, metric)) {
			continue
		}
		if t.countByFilter[filter] == 0 {
			return datafile.Errorf("task %.80q has no samples for the filter %.80q, so its log is truncated. Run the evaluation again.", name, filter)
		}
		// A metric that is not one number per sample cannot be recomputed here.
		scores := t.scores[key]
		if len(scores) == 0 {
			continue
		}
		if err := cmp.Or(checkAggregate(fmt.Sprintf("%.80q of %.80q", key, name), claims[key], numeric.Mean(scores)),
			checkAggregate(fmt.Sprintf("the stderr of %.80q of %.80q", key, name), claims[metric+"_stderr,"+filter], computeStandardError(scores))); err != nil {
			return err
		}
	}
	return nil
}

// checkLMEvalGroup compares a group's mean and pooled standard error with those of its tasks. It skips a group of groups.
func checkLMEvalGroup(name string, subtasks value, aggregates, sizes object) error {
	claims := aggregates[name].toObject()
	for _, key := range slices.Sorted(maps.Keys(claims)) {
		metric, filter, _ := strings.Cut(key, ",")
		if !slices.Contains(meanMetrics, metric) || !subtasks.isList() {
			continue
		}
		stderrKey := metric + "_stderr," + filter
		var taskCount, sampleCount, meanSum, weightedSum, squareSum float64
		for _, subtask := range subtasks.iterateItems() {
			task := aggregates[subtask.toText()].toObject()
			n, hasSize := sizes[subtask.toText()].getMember("effective").toNumber()
			mean, hasMean := task[key].toNumber()
			if !hasSize || !hasMean || taskCount > maxObjectMembers {
				taskCount = 0
				break
			}
			stderr, hasStderr := task[stderrKey].toNumber()
			if !hasStderr {
				stderr = math.NaN()
			}
			taskCount, sampleCount, meanSum = taskCount+1, sampleCount+n, meanSum+mean
			weightedSum, squareSum = weightedSum+float64(n*mean), squareSum+float64((n-1)*n*stderr*stderr)
		}
		// A group weights its tasks equally or by size, and the results file does not say which.
		if claimed, _ := claims[key].toNumber(); taskCount == 0 || isClose(claimed, meanSum/taskCount) && !isClose(claimed, weightedSum/sampleCount) {
			continue
		}
		err := checkAggregate(fmt.Sprintf("%.80q of %.80q", key, name), claims[key], weightedSum/sampleCount)
		if pooled := math.Sqrt(squareSum / (sampleCount - taskCount) / sampleCount); err == nil && !math.IsNaN(pooled) {
			err = checkAggregate(fmt.Sprintf("the stderr of %.80q of %.80q", key, name), claims[stderrKey], pooled)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
