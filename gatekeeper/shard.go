package gatekeeper

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/admission"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
)

// MaxShards is the size of the largest Actions matrix.
const MaxShards = 256

// shard is one machine's part of the seeds of a change's runs. It has values and no verdict.
type shard struct {
	Version string              `json:"version"`
	Head    string              `json:"head"`
	Index   int                 `json:"index"`
	Count   int                 `json:"count"`
	Seeds   scoring.ShardValues `json:"seeds"`
}

// ComputeShard computes shard number index (1-based) of count, over the seeds that Check would compute.
// Given all of them as Request.Shards, Check reports the same bytes as on one machine.
func ComputeShard(ctx context.Context, repo Repository, request Request, index, count int) ([]byte, error) {
	if index < 1 || index > count || count > MaxShards {
		return nil, input.Rejectf("There is no shard %d of %d. Shards are numbered from 1, and there are at most %d.", index, count, MaxShards)
	}
	k := NewChecker(repo)
	output := shard{Version: Version(), Head: cmp.Or(request.WorkingTree, request.Head), Index: index, Count: count, Seeds: scoring.ShardValues{}}
	c, histories, _, err := k.loadChange(ctx, request, newReport(request))
	if c != nil && err == nil {
		scorer := &admission.Scorer{Progress: request.Progress, Shard: output.Seeds, ShardIndex: index, ShardCount: count}
		_, err = admission.Check(ctx, c, histories, scorer)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(output, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// joinShards merges a complete set of shard files that this version computed for head. The base
// may have moved since: a seed's values are used only if its gate and files are unchanged.
func joinShards(files map[string][]byte, head string) (scoring.ShardValues, error) {
	if files == nil {
		return nil, nil
	}
	if len(files) == 0 {
		return nil, errors.New("there are no shards to join; run all of the shards again")
	}
	joinedShardValues := scoring.ShardValues{}
	nameByIndex := map[int]string{}
	count := 0
	for _, name := range slices.Sorted(maps.Keys(files)) {
		var s shard
		var problem string
		switch err := json.Unmarshal(files[name], &s, jsontext.AllowInvalidUTF8(true)); {
		case err != nil || s.Index < 1 || s.Index > s.Count:
			problem = "is not a shard, or is corrupt"
		case s.Head != head:
			problem = fmt.Sprintf("was computed for commit %.40q, and this is %s", s.Head, head)
		case s.Version != Version():
			problem = fmt.Sprintf("was computed by version %.60q, and this is %s", s.Version, Version())
		case count != 0 && s.Count != count:
			problem = fmt.Sprintf("is one of %d shards, and another is one of %d", s.Count, count)
		case nameByIndex[s.Index] != "":
			problem = fmt.Sprintf("is shard %d, and so is %q", s.Index, nameByIndex[s.Index])
		}
		if problem != "" {
			return nil, fmt.Errorf("%q %s; run all of the shards again", name, problem)
		}
		nameByIndex[s.Index], count = name, s.Count
		maps.Copy(joinedShardValues, s.Seeds)
	}
	for index := 1; index <= count; index++ {
		if _, ok := nameByIndex[index]; !ok {
			return nil, fmt.Errorf("shard %d of %d is missing; run all of the shards again", index, count)
		}
	}
	return joinedShardValues, nil
}
