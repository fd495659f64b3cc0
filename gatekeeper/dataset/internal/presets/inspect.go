package presets

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/archive"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
)

var inspect = Preset{
	Name: "inspect", Keys: []string{"id", "epoch"}, Score: "score", Unit: "id",
	Matches:   func(s *Sample) bool { return isInspectHeader(s.first) || s.zip != nil && isInspectArchive(s.zip) },
	NewReader: func(log *Log) Reader { return inspectReader{log} },
}

func isInspectHeader(record object) bool {
	return record["status"].isString() && record["eval"].getMember("task") != nil
}

func isInspectArchive(zip *archive.Zip) bool {
	return zip.Has("header.json") || zip.Has("_journal/start.json")
}

// inspectReader reads Inspect's logs, as JSON or as .eval archives. Each file is checked by itself.
type inspectReader struct{ log *Log }

func (inspectReader) Finish() error { return nil }

func (r inspectReader) ReadFile(ctx context.Context, file *datafile.File) error {
	if file.HasPrefix(archive.ZipMagic) {
		zip, err := archive.OpenZip(file)
		if err != nil {
			return err
		}
		if isInspectArchive(zip) {
			return r.readArchive(ctx, zip)
		}
		if file, err = zip.OpenOnlyMember(); err != nil {
			return err
		}
	}
	return forEachObject(ctx, file, func(header object, _ int) error {
		run, err := newInspectRun(r.log, header)
		if err != nil {
			return err
		}
		for _, sample := range header["samples"].iterateItems() {
			if err := run.addSample(sample.toObject()); err != nil {
				return err
			}
		}
		return run.checkResults()
	})
}

// readArchive reads the full samples, because the summaries shorten texts.
func (r inspectReader) readArchive(ctx context.Context, zip *archive.Zip) error {
	if !zip.Has("header.json") {
		return datafile.Errorf("the log has no header.json, so the evaluation did not finish. Run it again, or complete it with `inspect eval-retry`.")
	}
	readMember := func(name string) (object, error) {
		member, err := zip.OpenMember(name)
		if err != nil {
			return nil, err
		}
		data, err := readDocument(member, member, nil)
		return parseObject(data), cmp.Or(ctx.Err(), err)
	}
	header, err := readMember("header.json")
	if err != nil {
		return err
	}
	run, err := newInspectRun(r.log, header)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(slices.Values(zip.ListDataFiles())) {
		if strings.HasPrefix(name, "samples/") {
			sample, err := readMember(name)
			if err == nil {
				err = run.addSample(sample)
			}
			if err != nil {
				return err
			}
		}
	}
	return run.checkResults()
}

// inspectRun is one log.
type inspectRun struct {
	log           *Log
	eval, results object
	firstScorer   string
	seen          map[[2]string]bool
	// scores has the numeric values of each score column, by sample id.
	scores map[string]map[string][]float64
	// hasText marks the score columns with a value that is not a number.
	hasText map[string]bool
}

func newInspectRun(log *Log, header object) (*inspectRun, error) {
	switch status := header["status"].toText(); {
	case !isInspectHeader(header):
		return nil, newWrongFormatError("an Inspect log")
	case status != "success":
		return nil, datafile.Errorf("the log's status is %.20q, not \"success\". Run the evaluation again, or complete it with `inspect eval-retry`.", status)
	case header["invalidated"].isTrue():
		return nil, datafile.Errorf("the log has invalidated samples. Run them again with `inspect eval-retry`.")
	}
	run := &inspectRun{log: log, eval: header["eval"].toObject(), results: header["results"].toObject(),
		seen: map[[2]string]bool{}, scores: map[string]map[string][]float64{}, hasText: map[string]bool{}}
	first := run.results["scores"].getItem(0).toObject()
	run.firstScorer = findFirst(first["scorer"], first["name"], run.eval["scorers"].getItem(0).getMember("name")).toText()
	return run, nil
}

func (r *inspectRun) addSample(sample object) error {
	id, number := sample["id"].toText(), len(r.seen)+1
	key := [2]string{id, sample["epoch"].toText()}
	if id == "" || key[1] == "" || r.seen[key] {
		return datafile.Errorf("sample %d is not a JSON object with a distinct id and epoch. Run the evaluation again, and use its log unchanged.", number)
	}
	r.seen[key] = true
	columns := object{"id": sample["id"], "epoch": sample["epoch"], "target": sample["target"], "total_time": sample["total_time"], "completion": getInspectCompletion(sample)}
	if sample["target"].countItems() == 1 {
		columns["target"] = sample["target"].getItem(0)
	}
	scores := sample["scores"].toObject()
	for scorer, score := range scores {
		raw := score.getMember("value")
		r.addScore(columns, "scores."+scorer, id, raw)
		for name, member := range raw.toObject() {
			r.addScore(columns, "scores."+scorer+"."+name, id, member)
		}
		if len(scores) == 1 {
			r.firstScorer = cmp.Or(r.firstScorer, scorer)
		}
	}
	if score, ok := columns["scores."+r.firstScorer]; ok {
		columns["score"] = score
	}
	return r.log.addRecord("sample", number, columns, sample)
}

func (r *inspectRun) addScore(columns object, column, id string, raw value) {
	score, ok := convertInspectScore(raw)
	if r.log.byteCount += len(column) + 4*cellOverheadBytes; !ok {
		// Inspect leaves a score of NaN out of its aggregates.
		columns[column], r.hasText[column] = raw, r.hasText[column] || !raw.isNull() && string(raw) != "NaN"
		return
	}
	if r.scores[column] == nil {
		r.scores[column] = map[string][]float64{}
	}
	columns[column], r.scores[column][id] = encodeNumber(score), append(r.scores[column][id], score)
}

// convertInspectScore follows Inspect's value_to_float, except that it does not read unknown text as 0.
func convertInspectScore(raw value) (score float64, ok bool) {
	if !raw.isString() {
		return raw.toNumber()
	}
	switch text := raw.toText(); {
	case text == "C", strings.EqualFold(text, "yes"), strings.EqualFold(text, "true"):
		return 1, true
	case text == "P":
		return 0.5, true
	case text == "I", text == "N", strings.EqualFold(text, "no"), strings.EqualFold(text, "false"):
		return 0, true
	default:
		return parseFinite(text)
	}
}

// getInspectCompletion returns output.completion, or the text of the first choice in a log that predates that field.
func getInspectCompletion(sample object) value {
	resolve := func(text value) value {
		if hash, ok := strings.CutPrefix(text.toText(), "attachment://"); ok {
			return sample["attachments"].getMember(hash)
		}
		return text
	}
	output := sample["output"].toObject()
	content := output["choices"].getItem(0).getMember("message", "content")
	if completion := findFirst(output["completion"], content); !completion.isList() {
		if completion == nil && (content.isString() || output["completion"].isString()) {
			return encodeText("")
		}
		return resolve(completion)
	}
	var texts []string
	for _, part := range content.iterateItems() {
		if part := part.toObject(); part["type"].toText() == "text" {
			texts = append(texts, resolve(part["text"]).toText())
		}
	}
	return encodeText(strings.Join(texts, "\n"))
}

func (r *inspectRun) checkResults() error {
	config := r.eval["config"].toObject()
	if len(r.seen) == 0 {
		return datafile.Errorf("the log has no samples. Run the evaluation without --no-log-samples.")
	}
	expectedCount, ok := r.results["total_samples"].toNumber()
	if epochCount, _ := config["epochs"].toNumber(); !ok {
		expectedCount = max(epochCount, 1) * float64(r.eval["dataset"].getMember("sample_ids").countItems())
	}
	if expectedCount > 0 && expectedCount != float64(len(r.seen)) {
		return datafile.Errorf("the log has %d of its %g samples, so it was edited or truncated. Run the evaluation again.", len(r.seen), expectedCount)
	}
	customMetrics := r.listCustomMetrics()
	for _, item := range r.results["scores"].iterateItems() {
		entry := item.toObject()
		name := entry["name"].toText()
		column := "scores." + cmp.Or(entry["scorer"].toText(), name)
		if r.scores[column+"."+name] != nil {
			column += "." + name
		}
		if reducer := findFirst(entry["reducer"], config["epochs_reducer"].getItem(0)).toText(); r.hasText[column] || reducer != "" && reducer != "mean" {
			continue
		}
		if err := r.checkMetrics(column, entry["metrics"].toObject(), customMetrics); err != nil {
			return err
		}
	}
	return nil
}

// listCustomMetrics returns the names of the metrics that come from another package, whose formulas are unknown.
func (r *inspectRun) listCustomMetrics() map[string]bool {
	names := map[string]bool{}
	addMetrics := func(metrics value) {
		for _, metric := range metrics.iterateItems() {
			name := metric.getMember("name").toText()
			if base := name[strings.LastIndexByte(name, '/')+1:]; !strings.HasPrefix(name, "inspect_ai/") {
				names[base] = true
			}
		}
	}
	addMetrics(r.eval["metrics"])
	for _, scorer := range r.eval["scorers"].iterateItems() {
		addMetrics(scorer.getMember("metrics"))
	}
	return names
}

// checkMetrics recomputes the mean and the standard error of column, with the epochs of each id averaged first.
func (r *inspectRun) checkMetrics(column string, metrics object, customMetrics map[string]bool) error {
	var means []float64
	for _, id := range slices.Sorted(maps.Keys(r.scores[column])) {
		means = append(means, numeric.Mean(r.scores[column][id]))
	}
	if means == nil {
		return nil
	}
	for _, name := range []string{"accuracy", "mean", "stderr"} {
		metric, recomputed := metrics[name].toObject(), numeric.Mean(means)
		if name == "stderr" {
			recomputed = computeStandardError(means)
		}
		// An option, such as a cluster, changes the formula.
		if customMetrics[name] || len(metric["params"].toObject())+len(metric["options"].toObject()) > 0 {
			continue
		}
		if err := checkAggregate(fmt.Sprintf("the %s of %.80q", name, column), metric["value"], recomputed); err != nil {
			return err
		}
	}
	return nil
}
