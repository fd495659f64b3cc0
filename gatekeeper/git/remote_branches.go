package git

import (
	"context"
	"strings"
)

// ListRemoteBranches returns the tip of each branch of a mirror's remote whose name starts with prefix, by name.
func (r *Repository) ListRemoteBranches(ctx context.Context, prefix string) (map[string]string, error) {
	out, err := r.git.runCommand(ctx, commandOptions{}, "ls-remote", "--heads", "origin")
	if err != nil {
		return nil, err
	}
	tips := map[string]string{}
	for line := range strings.Lines(string(out)) {
		if tip, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\trefs/heads/"); IsID(tip) && strings.HasPrefix(name, prefix) {
			tips[name] = tip
		}
	}
	return tips, nil
}
