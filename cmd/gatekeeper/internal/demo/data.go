package demo

import (
	"crypto/sha256"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/random"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
)

// Introduction is printed before Contract.
const Introduction = "Generated data: a model predicts churn for 2,000 customers.\nThis gate was locked on main before any model ran:"

// Contract is the demo repository's gates.yaml.
const Contract = `gates:
  churn:
    locked: true
    runs: runs/*/run.json
    seeds: 0..2
    tables:
      real: {path: labels.csv}
      candidate: {path: "{run}/scores-{seed}.csv", same_rows: {as: real, keys: [id]}}
    metrics:
      auc: {compute: roc_auc, label: left, score: p}
      ece: {compute: ece, label: left, score: p}
    rules:
      ranking: {bounds: {auc: {min: 0.8}}}
      calibration: {over: mean, bounds: {ece: {max: 0.05}}}
`

const (
	customerCount = 2000
	seedCount     = 3
)

// churnData contains two features and the binary label of each customer.
type churnData struct{ usage, complaints, churned []float64 }

func generateChurnData() churnData {
	var s churnData
	generator := random.NewGenerator(1)
	for range customerCount {
		usage, complaints := sampleCenteredUniform(generator, 5), sampleCenteredUniform(generator, 5)
		churned := 0.0
		if generator.Float64() < computeLogistic(usage+complaints) {
			churned = 1
		}
		s.usage, s.complaints, s.churned = append(s.usage, usage), append(s.complaints, complaints), append(s.churned, churned)
	}
	return s
}

func sampleCenteredUniform(generator *random.Generator, width float64) float64 {
	return float64(width * (generator.Float64() - 0.5))
}

func computeLogistic(x float64) float64 { return 1 / (1 + numeric.Exp(-x)) }

func (s churnData) buildBaseFiles() map[string][]byte {
	return map[string][]byte{"gates.yaml": []byte(Contract), "labels.csv": encodeColumn("left", s.churned)}
}

const sealedTable = "{path: labels.csv.age, sealed: {ids: ids.csv}, queries: 20}"

// buildSealedFiles returns a base whose labels are encrypted with a new key.
func buildSealedFiles(labels []byte) (map[string][]byte, *seal.Key, error) {
	secret, err := seal.GenerateKey()
	if err != nil {
		return nil, nil, err
	}
	key, err := seal.ParseKey(secret)
	if err != nil {
		return nil, nil, err
	}
	ciphertext, err := seal.Encrypt(labels, key.Recipient())
	return map[string][]byte{
		"gates.yaml":     []byte(strings.Replace(Contract, "{path: labels.csv}", sealedTable, 1)),
		"labels.csv.age": ciphertext,
		"ids.csv":        regexp.MustCompile(`,.*`).ReplaceAll(labels, nil),
	}, key, err
}

func encodeColumn(name string, values []float64) []byte {
	content := []byte("id," + name + "\n")
	for id, value := range values {
		content = fmt.Appendf(content, "%d,%g\n", id, value)
	}
	return content
}

func (s churnData) buildChanges() []Change {
	fullModel := func(i int) float64 { return s.usage[i] + s.complaints[i] }
	usageOnlyModel := func(i int) float64 { return float64(0.7 * s.usage[i]) }
	tampered := s.buildRunFiles("usage-only", usageOnlyModel, 0.1, true)
	tampered["gates.yaml"] = []byte(strings.Replace(Contract, "min: 0.8", "min: 0.7", 1))
	return []Change{{
		Title:       "A passing change",
		Description: "It adds a run of a model with two features: usage and complaints.",
		files:       s.buildRunFiles("full", fullModel, 0, true),
	}, {
		Title:         "A failing change",
		Description:   "It adds a run of a model with only the usage feature, and reports its results correctly.",
		files:         s.buildRunFiles("usage-only", usageOnlyModel, 0, false),
		expectedCodes: []report.Code{report.GateFailed},
	}, {
		Title:         "A tampered change",
		Description:   "It adds the same failing run, overstates its AUC by 0.1, and lowers the bound to 0.7.",
		files:         tampered,
		expectedCodes: []report.Code{report.GateFailed, report.LockChanged, report.RunMisreported},
	}, {
		Title:        "A change to a sealed gate",
		Description:  "It adds the passing run to a repository whose labels are encrypted, so only the verdict is published:\n      real: " + sealedTable,
		files:        s.buildRunFiles("full", fullModel, 0, true),
		sealedLabels: encodeColumn("left", s.churned),
	}}
}

// buildRunFiles returns a score table per seed, and a run file with their digests and their AUC plus aucOffset.
func (s churnData) buildRunFiles(name string, logOdds func(customer int) float64, aucOffset float64, passed bool) map[string][]byte {
	files, directory := map[string][]byte{}, "runs/"+name+"/"
	var claims, pins []string
	for seed := range seedCount {
		generator, scores := random.NewGenerator(2, uint64(seed)), make([]float64, customerCount)
		for i := range scores {
			scores[i] = math.Round(computeLogistic(logOdds(i)+sampleCenteredUniform(generator, 1))*1e4) / 1e4
		}
		file, content := fmt.Sprintf("scores-%d.csv", seed), encodeColumn("p", scores)
		files[directory+file] = content
		claims = append(claims, fmt.Sprintf(`"%d": %.6f`, seed, numeric.AUC(s.churned, scores, nil)+aucOffset))
		pins = append(pins, fmt.Sprintf(`%q: "%x"`, file, sha256.Sum256(content)))
	}
	files[directory+"run.json"] = fmt.Appendf(nil, `{"passed": %t, "metrics": {"auc": {%s}}, "files": {%s}}`,
		passed, strings.Join(claims, ", "), strings.Join(pins, ", "))
	return files
}
