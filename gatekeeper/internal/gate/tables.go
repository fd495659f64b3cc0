package gate

import (
	"encoding/hex"
	"encoding/json/jsontext"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Table specifies a table's file and row selection.
type Table struct {
	strictjson.Entry
	FreeText
	Path        string    `json:"path" doc:"The path of a file or of a directory of parts, or a pattern with *, ** and {column}. It is relative to working_directory, in the repository or the data directory, and may contain {run} and {seed}."`
	Format      string    `json:"format" doc:"The evaluation tool whose log the table is. docs/formats.md lists the values."`
	SHA256      Pins      `json:"sha256" doc:"The file's digest, or one for each seed. A frozen table that is not in git requires it."`
	Holdout     *Holdout  `json:"holdout" doc:"Selects a fraction of the units, sampled independently for each seed."`
	SameRows    *SameRows `json:"same_rows" doc:"Requires exactly another table's rows, and reads every column except the values or scores from that table."`
	At          string    `json:"at" enum:"base" doc:"Reads the file from the base revision."`
	AppendOnly  bool      `json:"append_only" doc:"Lets a frozen table gain rows in a ratified pull request, if it keeps all that it had."`
	UpdatedFrom string    `json:"updated_from" doc:"Lets a frozen table take the bytes of this candidate table in a ratified pull request."`
	Disclose    string    `json:"disclose" enum:"values,verdict" doc:"What may be published about a frozen table. The default is verdict if it is sealed or in a data directory, and otherwise values."`
	Queries     *int      `json:"queries" minimum:"1" doc:"How many candidates may be scored on a hidden table, over all gates and pull requests."`
	Sealed      *Sealed   `json:"sealed" doc:"Marks a frozen table that is committed encrypted with age."`

	// Seeds lists the seeds for which the gate reads the table. It may be empty.
	Seeds []int
	// Role is assigned when the gate is decoded.
	Role source.Role
	// IsBaseline is set for an earlier candidate, which may lack the rows that were added to the test set since.
	IsBaseline bool
	// initialPins replaces SHA256 in a table that may be updated.
	initialPins Pins
}

// Holdout samples a fraction of a table's units.
type Holdout struct {
	By       string  `json:"by" doc:"The column that identifies a unit."`
	Fraction float64 `json:"fraction" doc:"The fraction of units held out, between 0 and 1."`
	Rest     bool    `json:"rest" doc:"Selects the units that are not held out."`
}

// SameRows requires a table to have the same rows as another.
type SameRows struct {
	As            string   `json:"as" doc:"The table whose rows this table must contain."`
	Keys          []string `json:"keys" doc:"The columns that identify a row."`
	InOrder       bool     `json:"in_order" doc:"Matches rows by index instead of by keys, for a table with no id column."`
	FromCandidate []string `json:"from_candidate" doc:"The columns that the candidate may choose although they select, group or weight rows."`
}

// Pins is a table's expected digests: a single digest, a list in seed order, or a mapping by seed.
type Pins struct {
	single string
	listed []string
	bySeed map[int]string
}

// GetDigest returns the digest for seed, or "" if none is pinned.
func (p Pins) GetDigest(seed int) string {
	if p.bySeed != nil {
		return p.bySeed[seed]
	}
	return p.single
}

// assignRole sets t.Role. Apart from the documented name `candidate`, it does not depend on names.
func (t *Table) assignRole() {
	switch {
	case t.At != "":
		t.Role = source.Baseline
	case t.Name == metric.Candidate || strings.Contains(t.Path, runPlaceholder):
		t.Role = source.Candidate
	}
}

// isModelOutput reports whether t is a candidate, or an earlier one.
func isModelOutput(t *Table) bool { return t.Role != source.Frozen || t.UpdatedFrom != "" }

// VariesBySeed reports whether t differs between seeds.
func (s *Spec) VariesBySeed(t *Table) bool {
	isSeeded := func(t *Table) bool {
		return t != nil && (t.Holdout != nil || strings.Contains(t.Path, seedPlaceholder))
	}
	return isSeeded(t) || t != nil && t.SameRows != nil && isSeeded(s.Table(t.SameRows.As))
}

// ListMetricTables returns the tables that m reads, the tables that their `same_rows` refer to, and that of its groups.
func (s *Spec) ListMetricTables(m *Metric) []*Table {
	var tables []*Table
	for _, name := range m.Plan.Tables {
		t := s.Table(name)
		if t != nil && t.SameRows != nil {
			tables = append(tables, s.Table(t.SameRows.As))
		}
		tables = append(tables, t)
	}
	if m.NeedsGroupCounts() {
		tables = append(tables, s.FindGroupTable(m))
	}
	return subtractValues(removeDuplicates(tables), []*Table{nil})
}

// ListChosenColumns returns the table's `same_rows.from_candidate`.
func (t *Table) ListChosenColumns() []string {
	if t.SameRows == nil {
		return nil
	}
	return t.SameRows.FromCandidate
}

// ListFrozenColumns returns the columns of t that gated metrics must read from the frozen table of its
// `same_rows`. It returns nil unless t is a candidate with such a table.
func (s *Spec) ListFrozenColumns(t *Table) (columns []string) {
	if t.Role != source.Candidate || t.SameRows == nil || s.Table(t.SameRows.As).Role != source.Frozen {
		return nil
	}
	for _, m := range s.Metrics {
		if m.Gated() && slices.Contains(m.Plan.Tables, t.Name) {
			columns = append(columns, m.Computed.ListFrozenColumns(m.Plan, t.Name, t.SameRows.FromCandidate)...)
		}
	}
	return subtractValues(removeDuplicates(columns), t.SameRows.Keys)
}

// DecodeStrict implements strictjson.SelfDecoder.
func (p *Pins) DecodeStrict(d *strictjson.Decoder, at jsontext.Pointer, value jsontext.Value) {
	decodeDigest := func(at jsontext.Pointer, value jsontext.Value) string {
		text := strings.ToLower(strings.Trim(string(value), `"`))
		if raw, err := hex.DecodeString(text); err != nil || len(raw) != 32 {
			d.Add(at, "is not a SHA-256 digest. Write the 64 hexadecimal digits that sha256sum prints, in quotes.")
		}
		return text
	}
	switch value.Kind() {
	case jsontext.KindBeginObject:
		p.bySeed = map[int]string{}
		for key, member := range d.IterateMembers(at, value) {
			seed, err := strconv.Atoi(key)
			if err != nil || strconv.Itoa(seed) != key {
				d.Add(at.AppendToken(key), "is not a seed. Write {0: DIGEST, 1: DIGEST}.")
			}
			p.bySeed[seed] = decodeDigest(at.AppendToken(key), member)
		}
	case jsontext.KindBeginArray:
		var items []jsontext.Value
		d.Decode(at, value, &items)
		p.listed = make([]string, len(items))
		for i, item := range items {
			p.listed[i] = decodeDigest(at.AppendToken(strconv.Itoa(i)), item)
		}
	default:
		p.single = decodeDigest(at, value)
	}
}

// tableChecker validates a gate's `tables`.
type tableChecker struct{ checker }

func (c tableChecker) checkTables(s *Spec) {
	for _, t := range s.Tables {
		t.assignRole()
	}
	for _, m := range s.Metrics {
		for _, t := range s.ListMetricTables(m) {
			t.Seeds = removeDuplicates(append(t.Seeds, m.Seeds...))
			if len(m.Seeds) == 0 && !m.Invalid {
				c.rejectSeedPlaceholder(t.Location.AppendToken("path"), t.Path)
			}
		}
	}
	for _, t := range s.Tables {
		if !t.Invalid && t.Path != "" {
			t.Path = c.checkTablePath(s, t)
		}
	}
	for _, t := range s.Tables {
		if len(t.Seeds) == 0 {
			t.Seeds = s.Seeds
		}
		if !t.Invalid {
			c.checkTable(s, t)
		}
	}
	for _, t := range s.Tables {
		c.checkUpdateKeys(s, t)
	}
	c.linkBaselines(s)
	for _, m := range slices.SortedStableFunc(slices.Values(s.Metrics), func(a, b *Metric) int { return a.Depth - b.Depth }) {
		// A frozen table's per-sample scores are not the run's.
		m.Aggregated = m.Computed != nil && m.Computed.Kind.Family == metric.PerSample && slices.ContainsFunc(s.ListMetricTables(m), isModelOutput) ||
			slices.ContainsFunc(m.Operands, func(operand *Field) bool { return operand.Metric.Aggregated })
		if t := s.Table(m.Plan.LabelTable); t != nil && t.Role != source.Frozen {
			c.Add(m.Location, "reads its judgements from the table %q, which is not frozen, so a run could change them. Name a frozen table.", strictjson.TruncateText(t.Name))
		}
	}
}

func (c tableChecker) checkTable(s *Spec, t *Table) {
	at := t.Location.AppendToken("path")
	if t.Path == "" {
		c.Add(t.Location, "has no \"path\". Set it to the table's file.")
		return
	}
	if len(t.Seeds) == 0 && !c.HasProblem("/metrics") {
		c.rejectSeedPlaceholder(at, t.Path)
	}
	if t.Role == source.Baseline && strings.Contains(t.Path, runPlaceholder) {
		c.Add(at, "contains {run}, but a new run's directory is never on the base. Remove \"at\", or use a fixed path.")
	}
	if h := t.Holdout; h != nil && (h.By == "" || h.Fraction <= 0 || h.Fraction >= 1) {
		c.Add(t.Location.AppendToken("holdout"), "needs \"by\" and a \"fraction\" between 0 and 1, as in {by: id, fraction: 0.2}.")
	}
	if t.SameRows != nil {
		c.checkSameRows(s, t)
	}
	c.checkHoldoutKeys(s, t)
	c.checkDisjointFiles(s, t)
	c.checkFormat(t)
	if !c.HasProblem("/metrics") { // otherwise the table's seeds are unknown
		c.checkPins(s, t)
	}
}

func (c tableChecker) checkSameRows(s *Spec, t *Table) {
	at := t.Location.AppendToken("same_rows")
	switch other := s.Table(t.SameRows.As); {
	case t.SameRows.As == "" || len(t.SameRows.Keys) == 0 && !t.SameRows.InOrder:
		c.Add(at, "needs \"as\" and \"keys\", as in {as: real, keys: [id]}. If no column identifies the rows, write in_order: true.")
	case len(t.SameRows.Keys) > 0 && t.SameRows.InOrder:
		c.Add(at, "has both \"keys\" and \"in_order\". Remove one.")
	case other == nil:
		c.Add(at.AppendToken("as"), "is not a defined table. %s", strictjson.FormatChoices(t.SameRows.As, "tables", strictjson.ListNames(s.Tables)))
	case other.SameRows != nil:
		c.Add(at.AppendToken("as"), "refers to a table that itself has \"same_rows\". Refer to the table that defines the rows.")
	case other.Path == t.Path && other.At == t.At:
		c.Add(at.AppendToken("as"), "refers to the same file, so its rows could never differ. Refer to a frozen copy of the rows.")
	case len(removeDuplicates(slices.Clone(t.SameRows.Keys))) < len(t.SameRows.Keys):
		c.Add(at.AppendToken("keys"), "lists a column twice. Remove one.")
	case len(subtractValues(t.SameRows.FromCandidate, t.SameRows.Keys)) < len(t.SameRows.FromCandidate):
		c.Add(at.AppendToken("from_candidate"), "lists a column of \"keys\", which must equal the other table's. Remove it.")
	}
}

func (c tableChecker) checkPins(s *Spec, t *Table) {
	at, pins := t.Location.AppendToken("sha256"), &t.SHA256
	perSeed := strings.Contains(t.Path, seedPlaceholder)
	switch {
	case pins.single != "" && perSeed && len(t.Seeds) > 1:
		c.Add(at, "is one digest for a file that differs by seed. Write one for each: {0: DIGEST, 1: DIGEST}.")
	case pins.listed == nil && pins.bySeed == nil:
	case !perSeed:
		c.Add(at, "has a digest for each seed, but the path has no {seed}. Write one digest.")
	case pins.listed != nil && len(pins.listed) != len(t.Seeds):
		c.Add(at, "lists %d digests for %d seeds. Write one for each, in the order of the seeds.", len(pins.listed), len(t.Seeds))
	case pins.listed != nil && !slices.Equal(t.Seeds, s.sortSeeds(t.Seeds)):
		// Otherwise a new metric could reassign the digests to other seeds' files.
		c.Add(at, "lists its digests, but the metrics list the seeds in a different order than the gate. Write {0: DIGEST, 1: DIGEST}.")
	case pins.listed != nil:
		pins.bySeed = map[int]string{}
		for i, seed := range t.Seeds {
			pins.bySeed[seed] = pins.listed[i]
		}
	default:
		if unpinned := subtractValues(t.Seeds, slices.Collect(maps.Keys(pins.bySeed))); len(unpinned) > 0 {
			c.Add(at, "has no digest for seed %d. Add one for every seed.", unpinned[0])
		}
	}
}

// sortSeeds returns seeds in the order of s.Seeds, followed by the remaining seeds in ascending order.
func (s *Spec) sortSeeds(seeds []int) []int {
	return slices.Concat(subtractValues(s.Seeds, subtractValues(s.Seeds, seeds)), slices.Sorted(slices.Values(subtractValues(seeds, s.Seeds))))
}

func (c checker) rejectSeedPlaceholder(at jsontext.Pointer, template string) {
	if strings.Contains(template, seedPlaceholder) && !c.HasProblem("/seeds") {
		c.Add(at, "contains {seed}, but there are no seeds. Add \"seeds\", as in \"seeds: 0..4\".")
	}
}
