package amendment_test

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
)

const propertyContract = `# Header.
shared: &shared {cap: 0.5, seeds: [0, 1]}
gates:
` + fitGate + `
  # About the next gate.
  draft:
    locked: false
    limit: 12345
    words: "unlocked text that receives a part of the edits"
  second:
    note: free to change
    thresholds:
      locked: true
      caps: *shared
      bands:
      - [0.7, 1.4]
      - 'it''s'
footer: more words that anyone may edit
`

// propertyLocks are the key paths of the locks in propertyContract.
var propertyLocks = [][]string{{"gates", "fit"}, {"gates", "second", "thresholds"}}

// extractIndentedBlock returns the lines of key in text, using only indentation and no parser.
func extractIndentedBlock(text, key string) string {
	lines := strings.Split(text, "\n")
	measureIndent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	for len(lines) > 0 && !strings.HasPrefix(strings.TrimSpace(lines[0]), key+":") {
		lines = lines[1:]
	}
	last := 0
	for i := 1; i < len(lines); i++ {
		if line := strings.TrimSpace(lines[i]); line != "" && measureIndent(lines[i]) > measureIndent(lines[0]) {
			last = i
		} else if line != "" && line[0] != '#' {
			break
		}
	}
	lines = lines[:min(last+1, len(lines))]
	return strings.TrimLeft(strings.Join(lines, "\n"), " ")
}

// decodeLocks returns the locks in text, decoded by the YAML library.
func decodeLocks(text string) (locks []any, valid bool) {
	var root any
	if yaml.Load([]byte(text), &root) != nil {
		return nil, false
	}
	for _, keys := range propertyLocks {
		value := reflect.ValueOf(root)
		for _, key := range keys {
			if value.Kind() == reflect.Map {
				if value = value.MapIndex(reflect.ValueOf(key)); value.IsValid() {
					value = value.Elem()
				}
			}
		}
		if value.IsValid() {
			locks = append(locks, value.Interface())
		}
	}
	return locks, true
}

func TestRandomEditsAreBlockedIffLockIsModified(t *testing.T) {
	const alphabet = "abcxyz0123456789    \n\n##::--,.[]{}'\"|>&*"
	random := rand.New(rand.NewPCG(1, 2))
	original, _ := decodeLocks(propertyContract)
	counts := map[bool]int{}
	for range 3000 {
		text := propertyContract
		for range 1 + random.IntN(2) {
			offset, characterIndex := random.IntN(len(text)), random.IntN(len(alphabet))
			text = text[:offset] + alphabet[characterIndex:characterIndex+random.IntN(2)] + text[min(offset+random.IntN(3), len(text)):]
		}
		locks, valid := decodeLocks(text)
		lockModified := !valid || !reflect.DeepEqual(locks, original)
		for _, keys := range propertyLocks {
			key := keys[len(keys)-1]
			lockModified = lockModified || extractIndentedBlock(text, key) != extractIndentedBlock(propertyContract, key)
		}
		blocking := formatBlockingCodes(compareContracts(propertyContract, text))
		if lockModified == (blocking == noBlockingCodes) && (lockModified || !isExpectedBlock(text, blocking)) {
			t.Fatalf("lock modified: %v, blocked by %q:\n%s", lockModified, blocking, text)
		}
		counts[lockModified]++
	}
	if counts[true] < 500 || counts[false] < 500 {
		t.Errorf("too few edits in one class: %v", counts)
	}
}

// isExpectedBlock accepts a block for an edit that the library's decoder does not detect: an invalid `locked`
// value in a draft, or a different literal for an aliased number.
func isExpectedBlock(text, blocking string) bool {
	return blocking == codeInvalid && !strings.Contains(text, "locked: false\n") ||
		blocking == codeLockChanged && (!strings.Contains(text, " 0.5,") || !strings.Contains(text, "[0, 1]"))
}

// FuzzCompare checks that an unchanged, readable contract passes, and that no change to a lock's value passes
// without a flip.
func FuzzCompare(f *testing.F) {
	f.Add(baseContract, editText(baseContract, "0.5", "0.6"))
	f.Add(propertyContract, propertyContract+"x: 1\n")
	f.Add(scoredContract, scoredContract+proposeMinimum("0.95"))
	f.Add(scoredContract+proposeMinimum("0.95"), editText(scoredContract, "0.9}", "0.95}")+historyEntry)
	f.Add(`{"g": {"locked": true, "history": [1]}}`, `{"g": {"locked": true, "history": [1, 2], "amendment_proposed": 1}}`)
	f.Fuzz(func(t *testing.T, before, after string) {
		oldDocument, newDocument := parseContract(before), parseContract(after)
		if got := formatBlockingCodes(compareContracts(before, before)); oldDocument.Readable && got != noBlockingCodes {
			t.Fatalf("an unchanged contract is blocked by %s", got)
		}
		transitions, findings := amendment.Compare(oldDocument, newDocument)
		for _, transition := range transitions {
			if formatBlockingCodes(findings) == noBlockingCodes && transition.Before != nil && transition.Kind != amendment.Flipped &&
				!transition.Before.LockedValue().Equal(transition.After.LockedValue()) {
				t.Fatalf("the edit from %s to %s passes, expected a blocking finding", transition.Before.JSON(), transition.After.JSON())
			}
		}
	})
}
