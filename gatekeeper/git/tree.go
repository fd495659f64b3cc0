package git

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Entry is a file in a tree. It aliases an unnamed type, so that callers need not import this package.
type Entry = struct {
	ID   string
	Mode uint32
}

// treeCache stores the most recent listings. Each new listing is computed from the previous one,
// because adjacent commits differ in few files.
type treeCache struct {
	mu       sync.Mutex
	listings []listing
}

type listing struct {
	revision, tree string
	files          map[string]Entry
}

const maxCachedListings = 4

// Files lists the commit or tree whose ID is revision. The caller must not modify the result.
func (r *Repository) Files(ctx context.Context, revision string) (map[string]Entry, error) {
	cache := &r.trees
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if i := slices.IndexFunc(cache.listings, func(l listing) bool { return l.revision == revision }); i >= 0 {
		return cache.listings[i].files, nil
	}
	root, err := r.readers.readRootTree(ctx, revision)
	if err != nil {
		return nil, err
	}
	previous := listing{files: map[string]Entry{}}
	if len(cache.listings) > 0 {
		previous = cache.listings[0]
	}
	walk := treeWalk{files: maps.Clone(previous.files), remainingBytes: maxListingBytes}
	for level := []subtree{{"", previous.tree, root.id}}; len(level) > 0; {
		trees, err := r.readers.readTrees(ctx, level)
		if err != nil {
			return nil, err
		}
		if level = walk.applyLevel(level, trees); walk.remainingBytes < 0 {
			return nil, errTooManyFiles
		}
	}
	cache.listings = slices.Insert(cache.listings[:min(len(cache.listings), maxCachedListings-1)], 0, listing{revision, root.id, walk.files})
	return walk.files, nil
}

// RootFile returns the entry called name in the root tree of revision, without listing subdirectories.
// It is zero if there is none.
func (r *Repository) RootFile(ctx context.Context, revision, name string) (Entry, error) {
	root, err := r.readers.readRootTree(ctx, revision)
	if err != nil {
		return Entry{}, err
	}
	entries, err := decodeTree(root.id, root)
	return entries[name], err
}

func (p *readerPool) readRootTree(ctx context.Context, revision string) (object, error) {
	if !IsID(revision) {
		return object{}, fmt.Errorf("%q is not an object ID", revision)
	}
	root, err := p.readObject(ctx, revision+"^{tree}")
	if err == nil && root.kind != "tree" {
		err = fmt.Errorf("git: %s is not a commit or tree of this repository", revision)
	}
	return root, err
}

// These limits reject tree bombs: a few small trees with repeated references can expand to billions of files.
const (
	maxListingBytes    = 256 << 20
	entryOverheadBytes = 100
)

var errTooManyFiles = fmt.Errorf("the commit's files exceed the limit of %d MB of paths, including %d bytes of overhead per entry", maxListingBytes>>20, entryOverheadBytes)

// subtree is a directory whose tree differs between two listings. An empty ID means that it does not exist in that listing.
type subtree struct{ prefix, oldID, newID string }

// tree maps the names in one directory to entries. A subdirectory's name ends in a slash.
type tree map[string]Entry

// treeWalk transforms one listing into another, breadth first.
type treeWalk struct {
	files          map[string]Entry
	remainingBytes int
}

func (w *treeWalk) applyLevel(level []subtree, trees map[string]tree) (next []subtree) {
	applyEntry := func(path string, oldEntry, newEntry Entry) {
		w.remainingBytes -= len(path) + entryOverheadBytes
		switch {
		case strings.HasSuffix(path, "/"):
			next = append(next, subtree{path, oldEntry.ID, newEntry.ID})
		case newEntry.ID == "":
			delete(w.files, path)
		default:
			w.files[path] = newEntry
		}
	}
	for _, directory := range level {
		oldTree, newTree := trees[directory.oldID], trees[directory.newID]
		for name, entry := range newTree {
			if oldTree[name] != entry && w.remainingBytes >= 0 {
				applyEntry(directory.prefix+name, oldTree[name], entry)
			}
		}
		for name, entry := range oldTree {
			if newTree[name].ID == "" && w.remainingBytes >= 0 {
				applyEntry(directory.prefix+name, entry, Entry{})
			}
		}
		if w.remainingBytes -= len(oldTree) + len(newTree); w.remainingBytes < 0 {
			break
		}
	}
	return next
}

func (p *readerPool) readTrees(ctx context.Context, level []subtree) (map[string]tree, error) {
	trees := map[string]tree{}
	for _, directory := range level {
		trees[directory.oldID], trees[directory.newID] = nil, nil
	}
	delete(trees, "")
	ids := slices.Sorted(maps.Keys(trees))
	objects, err := p.readObjects(ctx, ids)
	for i, o := range objects {
		if trees[ids[i]], err = decodeTree(ids[i], o); err != nil {
			return nil, err
		}
	}
	return trees, err
}

// decodeTree parses o, the object that git returned for the tree id.
func decodeTree(id string, o object) (tree, error) {
	entries, ok := parseTree(o.content, len(o.id)/2)
	if !ok || o.kind != "tree" {
		return nil, fmt.Errorf("git: the tree %s is missing or malformed. Run git fsck", id)
	}
	return entries, nil
}

// parseTree parses entries of the form "MODE NAME\0ID". It rejects names that could map one path to two files.
func parseTree(content []byte, idBytes int) (entries tree, ok bool) {
	const typeMask, directory, regular, executable = 0o170000, 0o040000, 0o100000, 0o100
	entries = make(tree, len(content)/(idBytes+20))
	for len(content) > 0 {
		header, rest, _ := bytes.Cut(content, []byte{0})
		octal, name, _ := strings.Cut(string(header), " ")
		mode, err := strconv.ParseUint(octal, 8, 32)
		if err != nil || len(rest) < idBytes || name == "" || strings.Contains(name, "/") {
			return nil, false
		}
		entry := Entry{ID: hex.EncodeToString(rest[:idBytes]), Mode: uint32(mode) & typeMask}
		switch entry.Mode {
		case directory:
			name += "/"
		case regular:
			if entry.Mode |= 0o644; mode&executable != 0 {
				entry.Mode |= 0o111
			}
		}
		previousCount := len(entries)
		if entries[name], content = entry, rest[idBytes:]; len(entries) == previousCount {
			return nil, false
		}
	}
	return entries, true
}
