package githubtest

import (
	"net/http"
	"strings"
)

// Pull is a pull request.
type Pull struct {
	Number                    int
	Author, BaseBranch, Head  string
	IsDraft, IsClosed, IsFork bool
}

// PullStore contains the pull requests.
type PullStore struct {
	*sharedState
	pulls []*Pull
}

// Open adds pull, and returns its number.
func (s *PullStore) Open(pull Pull) int {
	defer s.lock()()
	pull.Number = len(s.pulls) + 1
	s.pulls = append(s.pulls, &pull)
	return pull.Number
}

// Update applies mutate to the pull request number, for example to push, retarget or close it.
func (s *PullStore) Update(number int, mutate func(*Pull)) {
	defer s.lock()()
	mutate(s.pulls[number-1])
}

func (s *PullStore) handleGet(_ http.ResponseWriter, r *http.Request) (int, any) {
	if number := getIntParameter(r, "pull_number"); number >= 1 && number <= len(s.pulls) {
		return http.StatusOK, renderPull(*s.pulls[number-1])
	}
	return newNotFoundResponse()
}

func (s *PullStore) handleList(w http.ResponseWriter, r *http.Request) (int, any) {
	return http.StatusOK, renderPage(w, r, copyMatching(s.pulls, func(p *Pull) bool { return !p.IsClosed }), renderPull)
}

func renderRepositoryID(isFork bool) object {
	if isFork {
		return object{"id": 2}
	}
	return object{"id": 1, "default_branch": DefaultBranch}
}

func renderPull(p Pull) object {
	state := "open"
	if p.IsClosed {
		state = "closed"
	}
	return object{
		"number": p.Number, "state": state, "draft": p.IsDraft, "user": renderUser(p.Author),
		"head": object{"sha": p.Head, "repo": renderRepositoryID(p.IsFork)},
		// GitHub's base.sha may be stale, so the fake returns an invalid commit ID.
		"base": object{"ref": p.BaseBranch, "sha": strings.Repeat("0", 40), "repo": renderRepositoryID(false)},
	}
}
