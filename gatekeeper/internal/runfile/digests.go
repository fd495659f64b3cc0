package runfile

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/theory/jsonpath/spec"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/manifest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// digestsKey maps each input file to its digest. It is overwritten on every update.
const digestsKey = "inputs_sha256"

// recordDigests pins the inputs of runs and updates existing pins of those files. Other pins, such
// as one of the model's source, describe how the run was produced, so scoring cannot update them.
func (e *editor) recordDigests(ctx context.Context, sources source.Sources, runs []report.Run) error {
	inputs, runDirectory := map[string]source.Digest{}, path.Dir(runs[0].Run)
	for _, run := range runs {
		for _, input := range run.Inputs {
			if input.AtBase {
				continue
			}
			file, err := sources.Resolve(ctx, source.Ref{Path: input.Path, Role: source.Candidate, AllowsSet: true})
			if err == nil {
				inputs[input.Path], err = file.Digest(ctx)
			}
			if err != nil {
				return err
			}
		}
	}
	resolve := func(ctx context.Context, _, path string) (source.File, error) {
		_, isInput := inputs[path]
		return sources.Resolve(ctx, source.Ref{Path: path, AllowsSet: isInput})
	}
	locatePath := func(rawPath string) string {
		// A path that does not resolve is not one of the inputs.
		file, _ := manifest.LocateFile(ctx, sources.Head.Git, resolve, runs[0].Run, rawPath)
		return file.Path
	}
	e.updatePins(e.content, nil, func(rawPath string) (source.Digest, bool) {
		digest, ok := inputs[locatePath(rawPath)]
		return digest, ok
	})
	if len(inputs) == 0 || !e.root.isObject() {
		return nil
	}
	pins := getOrAddChild(&e.root, spec.Name(digestsKey))
	pins.setText("{}")
	for _, file := range slices.Sorted(maps.Keys(inputs)) {
		rawPath := file
		if locatePath(file) != file {
			// Otherwise the path would resolve to a file of the same name in runDirectory.
			rawPath = strings.Repeat("../../", strings.Count(runDirectory, "/")+1) + file
		} else if !strings.ContainsAny(file, "/.") {
			rawPath = "./" + file
		}
		getOrAddChild(pins, spec.Name(rawPath)).setText(encodeScalar(inputs[file].SHA256))
	}
	return nil
}

// updatePins updates each pin in value, in any manifest format, for which lookUpDigest returns a digest.
func (e *editor) updatePins(value any, location spec.NormalizedPath, lookUpDigest func(path string) (source.Digest, bool)) {
	list, _ := value.([]any)
	for i, item := range list {
		switch item.(type) {
		case map[string]any, []any:
			e.updatePins(item, append(location, spec.Index(i)), lookUpDigest)
		}
	}
	object, _ := value.(map[string]any)
	if file, ok := object["path"].(string); ok {
		if digest, ok := lookUpDigest(file); ok {
			e.updatePinObject(object, location, digest)
		}
	}
	for key, member := range object {
		memberLocation := append(slices.Clip(location), spec.Name(key))
		digest, isInput := lookUpDigest(key)
		if text, ok := member.(string); ok && isInput && isPin(location, text) {
			e.setDigest(memberLocation, text, digest)
		} else if pinObject, ok := member.(map[string]any); ok && isInput && pinObject["path"] == nil {
			e.updatePinObject(pinObject, memberLocation, digest)
		}
		e.updatePins(member, memberLocation, lookUpDigest)
	}
}

func (e *editor) updatePinObject(object map[string]any, location spec.NormalizedPath, digest source.Digest) {
	key := "sha256"
	if _, ok := object[key]; !ok {
		key = "digest"
	}
	oldDigest, _ := object[key].(string)
	if key == "digest" && !strings.HasPrefix(oldDigest, "sha256:") {
		return
	}
	e.setDigest(append(location, spec.Name(key)), oldDigest, digest)
	for _, key := range manifest.SizeKeys {
		if object[key] != nil {
			e.getNode(append(location, spec.Name(key))).setText(encodeScalar(digest.Size))
		}
	}
}

func (e *editor) setDigest(location spec.NormalizedPath, oldDigest string, digest source.Digest) {
	newDigest := digest.SHA256
	if strings.HasPrefix(oldDigest, "sha256:") {
		newDigest = "sha256:" + newDigest
	}
	if !strings.EqualFold(oldDigest, newDigest) {
		e.getNode(location).setText(encodeScalar(newDigest))
	}
}

// isPin reports whether text, the value of a path key in parent, is a digest or a placeholder for one.
func isPin(parent spec.NormalizedPath, text string) bool {
	return manifest.ResemblesDigest(text) || strings.Contains(strings.ToLower(parent[max(0, len(parent)-1):].String()), "sha256")
}
