package source

import (
	"cmp"
	"context"
	"sync"

	"github.com/gatekeeper/gatekeeper/analysis/input"
)

// RecordedFile is an input from outside git, as a ledger entry records it.
type RecordedFile struct {
	Path, SHA256 string
	Origin       Origin
	AtBase       bool
}

// Replay reconstructs the data directories and artifacts of a recorded check from two local
// directories. A recorded file is provided only by its recorded origin, and only with its recorded
// digest. A Replay is safe for concurrent use.
type Replay struct {
	data, baseData *Directory
	recorded       map[replayKey]locatedFile
	// readsUnrecorded is set if a file without a record, such as a merged run's table, is read by its path.
	readsUnrecorded bool

	mutex               sync.Mutex
	missing, unrecorded RecordedFile
}

type replayKey struct {
	path   string
	atBase bool
}

// locatedFile has a nil directory if neither local directory has the file with its digest.
type locatedFile struct {
	RecordedFile
	directory *Directory
}

// NewReplay locates each of files in data or baseData, either of which may be nil. If readsUnrecorded
// is set, any other file of the head is read from data, and any other file of the base from baseData.
func NewReplay(ctx context.Context, files []RecordedFile, data, baseData *Directory, readsUnrecorded bool) (*Replay, error) {
	r := &Replay{data: data, baseData: baseData, recorded: map[replayKey]locatedFile{}, readsUnrecorded: readsUnrecorded}
	for _, file := range files {
		located := locatedFile{RecordedFile: file}
		for _, directory := range []*Directory{data, baseData} {
			digest, err := directory.Digest(ctx, file.Path)
			if input.IgnoreError(err) != nil {
				return nil, err
			}
			if err == nil && digest.SHA256 == file.SHA256 {
				located.directory = directory
				break
			}
		}
		r.recorded[replayKey{file.Path, file.AtBase}] = located
	}
	return r, nil
}

// NewDirectory returns the directory that stands for one origin of the head or, if atBase is set, of the base. It needs no Close.
func (r *Replay) NewDirectory(origin Origin, atBase bool) *Directory {
	return &Directory{locate: func(path string) *Directory { return r.locateFile(origin, replayKey{path, atBase}) }}
}

func (r *Replay) locateFile(origin Origin, key replayKey) *Directory {
	file, isRecorded := r.recorded[key]
	switch {
	case isRecorded && file.Origin != origin:
		return nil
	case isRecorded && file.directory == nil:
		r.recordLookup(&r.missing, file.RecordedFile)
		return nil
	case isRecorded:
		return file.directory
	}
	r.recordLookup(&r.unrecorded, RecordedFile{Path: key.path, AtBase: key.atBase})
	switch {
	case !r.readsUnrecorded:
		return nil
	case key.atBase:
		return r.baseData
	}
	return r.data
}

// recordLookup keeps the least file in *first, so that the result does not depend on the order of concurrent lookups.
func (r *Replay) recordLookup(first *RecordedFile, file RecordedFile) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if first.Path == "" || file.Path < first.Path || file.Path == first.Path && first.AtBase {
		*first = file
	}
}

// FindUnknownFile returns a file that has been looked up, and whose content may differ from what the recorded
// check saw: a recorded file that is unavailable, or else an unrecorded one, whose SHA256 is empty.
// The result is zero if there is none. r may be nil.
func (r *Replay) FindUnknownFile() RecordedFile {
	if r == nil {
		return RecordedFile{}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return cmp.Or(r.missing, r.unrecorded)
}

// selectDirectory returns the directory in which to look for path. That is d, unless d is from Replay.NewDirectory.
func (d *Directory) selectDirectory(path string) *Directory {
	if d == nil || d.locate == nil {
		return d
	}
	return d.locate(path)
}
