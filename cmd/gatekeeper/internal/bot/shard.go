package bot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
)

// computeShard computes the seeds that the input shard assigns to this matrix job. It publishes no verdict.
func (s *actionStep) computeShard(ctx context.Context) error {
	b, event, shardInput := s.bot, s.event, s.runner.GetInput("shard")
	var index, count int
	if _, err := fmt.Sscanf(shardInput+"\n", "%d/%d\n", &index, &count); err != nil || index < 1 || index > count || count > gatekeeper.MaxShards {
		return fmt.Errorf("%w: the input shard is %q; expected INDEX/COUNT with 1 <= INDEX <= COUNT <= %d, such as 2/4", ErrConfiguration, shardInput, gatekeeper.MaxShards)
	}
	if event.Kind != forge.PullChanged && event.Kind != forge.MergeGroupQueued || b.inputs.dataWorkflow != "" {
		return fmt.Errorf("%w: the input shard requires a pull request or merge_group event, and cannot be combined with data-workflow", ErrConfiguration)
	}
	isOpen := true
	if event.Kind == forge.PullChanged {
		pull, err := b.client.GetPullRequest(ctx, event.PullNumber)
		if err != nil {
			return err
		}
		event.Branch, isOpen = pull.BaseBranch, pull.IsOpen
		if b.inputs.isUntrusted, err = b.authorizer.isUntrusted(ctx, pull); err != nil {
			return err
		}
	}
	if index == 1 && isOpen {
		// Supersede any earlier pass on this commit while the shards run.
		b.startCheck(ctx, b.client.NewCheckRun(CheckName, event.Head), false)
	}
	commits, err := b.inputs.loadInputs(ctx, event.Branch, event.Head, 0)
	if err != nil {
		return err
	}
	shard, err := retryGitRead(ctx, func() ([]byte, error) {
		return gatekeeper.ComputeShard(ctx, b.mirror.repository, b.inputs.newRequest(commits, nil), index, count)
	})
	if err != nil {
		return err
	}
	directory, err := s.runner.CreateSharedDirectory("gatekeeper-shard-")
	if err != nil {
		return err
	}
	s.runner.Print(fmt.Sprintf("Computed shard %d of %d for %s.", index, count, event.Head))
	return writeOutputFile(s.runner, "shard", filepath.Join(directory, fmt.Sprintf("shard-%d.json", index)), shard)
}

// readShards reads every file under directory. A missing directory yields an empty, non-nil map, which fails the check.
func readShards(directory string) (map[string][]byte, error) {
	if directory == "" {
		return nil, nil
	}
	shards, fileSystem := map[string][]byte{}, os.DirFS(directory)
	err := fs.WalkDir(fileSystem, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			shards[path], err = fs.ReadFile(fileSystem, path)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return map[string][]byte{}, nil
	}
	return shards, err
}
