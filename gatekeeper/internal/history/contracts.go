package history

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"sync"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Cache has what has been extracted from each blob of a contract or of the settings. The
// Readers of one repository may share it. The zero value is empty.
type Cache struct {
	contracts map[revision.Blob]locks
	settings  map[string]settings.Globs
}

// locks maps JSON Pointers to locked gates. Successive blobs share the entries that did not
// change, so memory grows with the number of amendments and not with the number of edits.
type locks map[string]*lock

// lock is a locked gate in one state of the amendment process.
type lock struct {
	gate *contract.Gate
	text jsontext.Value
	// records is a digest of the gate's proposal and amendment history.
	records [sha256.Size]byte
	// blob is a version of the contract that contains the gate in this state.
	blob    source.Entry
	getSpec func() *gate.Spec
}

// equals reports whether two locks, either of which may be nil, are in the same state.
func (l *lock) equals(other *lock) bool {
	return l == other || l != nil && other != nil && l.records == other.records && bytes.Equal(l.text, other.text)
}

// spec returns nil if l is nil, not scored or not valid.
func (l *lock) spec() *gate.Spec {
	if l == nil {
		return nil
	}
	return l.getSpec()
}

func extractLocks(document *contract.Document, blob source.Entry, previous locks) locks {
	extractedLocks := locks{}
	for _, g := range document.Gates {
		if !g.Locked {
			continue
		}
		current := &lock{text: g.JSON(), records: hashRecords(g), blob: blob}
		switch earlier := previous[g.Pointer]; {
		case current.equals(earlier):
			current = earlier
		case earlier != nil && bytes.Equal(earlier.text, current.text):
			current.gate, current.text, current.getSpec = earlier.gate, earlier.text, earlier.getSpec
		default:
			current.gate = g.CloneWithoutSource()
			current.getSpec = sync.OnceValue(func() (spec *gate.Spec) {
				if current.gate.Scored {
					spec, _ = gate.Decode(current.text)
				}
				return spec
			})
		}
		extractedLocks[g.Pointer] = current
	}
	return extractedLocks
}

func hashRecords(g *contract.Gate) [sha256.Size]byte {
	texts := []string{""}
	if g.Proposal != nil {
		texts[0] = g.Proposal.Text
	}
	for _, amendments := range g.Histories {
		texts = append(texts, amendments.Text)
	}
	return sha256.Sum256(fmt.Appendf(nil, "%q", texts))
}

// parseBatchSize limits how many versions of a contract are fully parsed in memory at once.
const parseBatchSize = 4

// cacheBlobs extracts the locks from each version of the contract at path that commits
// contain, and the setting `contracts` from each version of the settings.
func (r *Reader) cacheBlobs(ctx context.Context, commits []revision.Commit, path string) error {
	if r.cache.contracts == nil {
		*r.cache = Cache{map[revision.Blob]locks{}, map[string]settings.Globs{}}
	}
	var previous locks
	var contracts, settingsFiles []source.Entry
	var ids []string
	seen := map[revision.Blob]bool{}
	for _, commit := range commits {
		for _, file := range commit.Changes {
			for _, entry := range []source.Entry{file.Before, file.After} {
				blob := revision.Blob{Path: file.Path, ID: entry.ID}
				if file.Path != path && file.Path != settings.Path || !source.IsFile(entry) || seen[blob] {
					continue
				}
				seen[blob] = true
				if cachedLocks, ok := r.cache.contracts[blob]; ok {
					previous = cachedLocks
				} else if file.Path == path {
					contracts, ids = append(contracts, entry), append(ids, entry.ID)
				} else if r.cache.settings[entry.ID] == nil {
					settingsFiles, ids = append(settingsFiles, entry), append(ids, entry.ID)
				}
			}
		}
	}
	if err := r.loader.Store.Prefetch(ctx, ids); err != nil {
		return err
	}
	for _, entry := range settingsFiles {
		loadedRevision, err := r.loader.LoadSettings(ctx, r.newFileSnapshot(settings.Path, entry))
		if err != nil {
			return err
		}
		r.cache.settings[entry.ID] = loadedRevision.Settings.Contracts
	}
	for batch := range slices.Chunk(contracts, parseBatchSize) {
		documents, err := r.parseContracts(ctx, path, batch...)
		if err != nil {
			return err
		}
		for i, entry := range batch {
			previous = extractLocks(documents[i], entry, previous)
			r.cache.contracts[revision.Blob{Path: path, ID: entry.ID}] = previous
		}
	}
	return nil
}

func (r *Reader) parseContracts(ctx context.Context, path string, entries ...source.Entry) ([]*contract.Document, error) {
	var versions []*source.Snapshot
	for _, entry := range entries {
		versions = append(versions, r.newFileSnapshot(path, entry))
	}
	return r.loader.ParseVersions(ctx, versions, path)
}

func (r *Reader) newFileSnapshot(path string, entry source.Entry) *source.Snapshot {
	return source.New(r.loader.Store, map[string]source.Entry{path: entry})
}

// getLock returns the gate id in a cached blob of its contract, or nil if it is not locked there.
func (c *Cache) getLock(id gateID, entry source.Entry) *lock {
	return c.contracts[revision.Blob{Path: id.path, ID: entry.ID}][id.pointer]
}

// getContractGlobs returns the setting `contracts` in a cached blob of the settings, which may be missing.
func (c *Cache) getContractGlobs(entry source.Entry) settings.Globs {
	if globs := c.settings[entry.ID]; globs != nil {
		return globs
	}
	return settings.Default().Contracts
}
