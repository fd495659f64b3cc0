package derivation

import (
	"cmp"
	"path"
	"regexp"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
)

// derivationRule is one entry of a `derivations.rules` mapping, with its gate and block.
type derivationRule struct {
	gate *contract.Gate
	name string
	line int
	// node is the {key, k, rounding} mapping. It is nil if `derivations.rules` is not a mapping.
	node  *contract.Node
	block *block
	// group is the key of the threshold in a per-group limit, or "".
	group string
}

// block is one `derivations` mapping.
type block struct {
	value *contract.Node
	// parent is the mapping that contains the block and its thresholds. parentKey is the key of parent.
	parent    *contract.Node
	parentKey string
	file      string
	// floorPath contains the segments of `floor_path`; floorPointer is the equivalent JSON Pointer.
	floorPath    []string
	floorPointer string
	// siblingEntries maps each rule name to the entries with that key in the block's sibling mappings.
	siblingEntries map[string][]*contract.Entry
}

// listRules returns the derivation rules under gate's lock, excluding proposals and history.
func listRules(gate *contract.Gate) []derivationRule {
	var result []derivationRule
	var visitNode func(node *contract.Node, key, inheritedPath string)
	visitNode = func(node *contract.Node, key, inheritedPath string) {
		inheritedPath = cmp.Or(getFloorPath(node), inheritedPath)
		for _, entry := range node.All() {
			switch {
			case entry.IsMetadata() || gate.Scored && entry.Key == "notes":
			case entry.Key == "derivations" && entry.Value.Get("rules") != nil:
				b := &block{value: entry.Value, parent: node, parentKey: key, file: cmp.Or(getFloorPath(entry.Value), inheritedPath)}
				if b.file != "" && !path.IsAbs(b.file) {
					b.file = path.Join(gate.WorkingDirectory(), b.file)
				}
				result = append(result, b.listRules(gate)...)
			case len(entry.Value.Entries) > 0:
				visitNode(entry.Value, entry.Key, inheritedPath)
			}
		}
	}
	visitNode(gate.LockedValue(), gate.Name, "")
	return result
}

func getFloorPath(node *contract.Node) string {
	file := cmp.Or(node.Get("floor_run").Scalar(), node.Get("anchor_run").Scalar())
	if file == "" {
		return ""
	}
	return path.Clean(file)
}

func (b *block) listRules(gate *contract.Gate) []derivationRule {
	rules := b.value.Entry("rules")
	if !rules.Value.Is(contract.Mapping) {
		return []derivationRule{{gate: gate, name: "rules", line: rules.Line, block: b}}
	}
	b.floorPath = parseFloorPath(b.value.Get("floor_path"))
	b.floorPointer = contract.FormatPointer(b.floorPath...)
	b.siblingEntries = map[string][]*contract.Entry{}
	for _, sibling := range b.parent.Entries {
		if sibling.Key == "derivations" || !sibling.Value.Is(contract.Mapping) || gate.Scored && sibling.Key != "bounds" && sibling.Key != "constants" {
			continue
		}
		for _, entry := range sibling.Value.Entries {
			if rules.Value.Entry(entry.Key) != nil {
				b.siblingEntries[entry.Key] = append(b.siblingEntries[entry.Key], entry)
			}
		}
	}
	var result []derivationRule
	for _, rule := range rules.Value.Entries {
		result = append(result, derivationRule{gate: gate, name: rule.Key, line: rule.Line, node: rule.Value, block: b}.expandGroups()...)
	}
	return result
}

var placeholderPattern = regexp.MustCompile(`\{[^{}]+\}`)

// expandGroups returns one rule for each group of r's per-group limits if its key has a placeholder, and otherwise r.
func (r derivationRule) expandGroups() (rules []derivationRule) {
	if r.gate.Scored && placeholderPattern.MatchString(r.node.Get("key").Scalar()) {
		isListed := map[string]bool{}
		for _, bound := range r.block.siblingEntries[r.name] {
			for _, limit := range bound.Value.All() {
				for _, threshold := range limit.Value.All() {
					if !isListed[threshold.Key] {
						groupRule := r
						groupRule.group, isListed[threshold.Key] = threshold.Key, true
						rules = append(rules, groupRule)
					}
				}
			}
		}
	}
	if rules == nil {
		return []derivationRule{r}
	}
	return rules
}

// getKey returns the rule's `key`, with its group in place of the placeholder.
func (r derivationRule) getKey() string {
	if r.group == "" {
		return r.node.Get("key").Scalar()
	}
	return placeholderPattern.ReplaceAllLiteralString(r.node.Get("key").Scalar(), r.group)
}

// formatName returns the name of the rule's threshold for a message.
func (r derivationRule) formatName() string {
	if r.group == "" {
		return "`" + r.name + "`"
	}
	return "`" + r.name + "` for " + r.group
}

// ListFloorFiles returns the sorted paths of gate's floor files, which are frozen when it is locked.
func ListFloorFiles(gate *contract.Gate) []string { return listFloorPaths(listRules(gate)) }

func listFloorPaths(rules []derivationRule) []string {
	var files []string
	for _, r := range rules {
		if r.block.file != "" {
			files = append(files, r.block.file)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}
