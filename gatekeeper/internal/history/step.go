package history

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// gateID identifies a gate by its contract and its JSON Pointer.
type gateID struct{ path, pointer string }

// update is the old and new value of something that a step sets.
type update[T any] struct{ old, new T }

// step is the part of one commit, or of several successive ones, that concerns one gate.
type step struct {
	commit  string
	parents []string
	// lock and listed are nil if the step does not change them. listed is whether the
	// setting `contracts` matches the gate's contract.
	lock   *update[*lock]
	listed *update[bool]
	files  map[string]update[source.Entry]
	// loadSide returns the steps that a merge commit brings in from its second parent. It is nil for other steps.
	loadSide func(ctx context.Context) ([]step, error)
}

func (s step) isEmpty() bool { return s.lock == nil && s.listed == nil && len(s.files) == 0 }

// join returns the net effect of s followed by next.
func (s step) join(next step) step {
	joinedStep := step{commit: next.commit, parents: s.parents, lock: cmp.Or(next.lock, s.lock), listed: cmp.Or(next.listed, s.listed)}
	joinedStep.files = make(map[string]update[source.Entry], len(s.files)+len(next.files))
	maps.Copy(joinedStep.files, s.files)
	maps.Copy(joinedStep.files, next.files)
	return joinedStep
}

// state is what a commit contains of one gate.
type state struct {
	lock   *lock
	listed bool
	files  map[string]source.Entry
}

// getActiveLock returns the lock that is in force, or nil.
func (s state) getActiveLock() *lock {
	if !s.listed {
		return nil
	}
	return s.lock
}

func (s state) equals(other state) bool {
	return s.lock.equals(other.lock) && s.listed == other.listed && maps.EqualFunc(s.files, other.files, isSameEntry)
}

// isSameEntry ignores the executable bit.
func isSameEntry(a, b source.Entry) bool { return a.ID == b.ID && source.IsLink(a) == source.IsLink(b) }

// conflictsWith reports whether next was committed on top of other values than those of s.
func (s state) conflictsWith(next step) bool {
	for path, file := range next.files {
		if !isSameEntry(file.old, s.files[path]) {
			return true
		}
	}
	return next.lock != nil && !next.lock.old.equals(s.lock) || next.listed != nil && next.listed.old != s.listed
}

// diff returns the step that leads from s to target.
func (s state) diff(target state, commit string) step {
	result := step{commit: commit, parents: []string{""}, lock: &update[*lock]{s.lock, target.lock}, listed: &update[bool]{s.listed, target.listed},
		files: map[string]update[source.Entry]{}}
	for _, files := range []map[string]source.Entry{s.files, target.files} {
		for path := range files {
			if !isSameEntry(s.files[path], target.files[path]) {
				result.files[path] = update[source.Entry]{s.files[path], target.files[path]}
			}
		}
	}
	return result
}

// transition is a step applied to a state, which it does not modify.
type transition struct {
	step
	before state
	// oldLock and newLock are the locks in force before and after the step.
	oldLock, newLock *lock
	// paths lists the files whose content the step changes, in order.
	paths []string
}

func newTransition(before state, s step) *transition {
	t := &transition{step: s, before: before, oldLock: before.getActiveLock()}
	t.newLock = t.applyLock(before).getActiveLock()
	for path, file := range s.files {
		if !isSameEntry(before.files[path], file.new) {
			t.paths = append(t.paths, path)
		}
	}
	slices.Sort(t.paths)
	return t
}

// applyLock returns target with the step's changes to the contract and the settings.
func (s step) applyLock(target state) state {
	if s.lock != nil {
		target.lock = s.lock.new
	}
	if s.listed != nil {
		target.listed = s.listed.new
	}
	return target
}

// apply returns target after the step. It modifies target.files.
func (s step) apply(target state) state {
	for path, file := range s.files {
		if target.files[path] = file.new; file.new.ID == "" {
			delete(target.files, path)
		}
	}
	return s.applyLock(target)
}

func (t *transition) getOldEntry(path string) source.Entry { return t.before.files[path] }

func (t *transition) getNewEntry(path string) source.Entry {
	if file, ok := t.files[path]; ok {
		return file.new
	}
	return t.before.files[path]
}

// modifies reports whether the step changes a file of the input at path.
func (t *transition) modifies(path string) bool { return source.InputIncludesAny(path, t.paths) }

// changesDefinition reports whether the step locks, unlocks or amends the gate.
func (t *transition) changesDefinition() bool {
	if t.oldLock == nil || t.newLock == nil {
		return t.oldLock != t.newLock
	}
	return !bytes.Equal(t.oldLock.text, t.newLock.text)
}

// listAddedRuns lists the files that the step adds and that match the `runs` of one of specs.
func (t *transition) listAddedRuns(specs ...*gate.Spec) []string {
	return slices.DeleteFunc(slices.Clone(t.paths), func(path string) bool {
		return t.getOldEntry(path).ID != "" || !slices.ContainsFunc(specs, func(spec *gate.Spec) bool { return change.IsRun(spec, path) })
	})
}
