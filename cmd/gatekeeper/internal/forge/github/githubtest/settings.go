package githubtest

import (
	"encoding/json/v2"
	"net/http"
	"slices"
)

// SettingsStore has the repository's rulesets, Actions policies and environment, as an admin's requests created them.
type SettingsStore struct {
	*sharedState
	rulesets, policies []object
	environment        object
	deploymentBranches []object
}

// ProtectBranch adds a ruleset that blocks force-pushes to branch, and its deletion.
func (s *SettingsStore) ProtectBranch(branch string) {
	defer s.lock()()
	s.rulesets = append(s.rulesets, object{
		"conditions": object{"ref_name": object{"include": []any{"refs/heads/" + branch}}},
		"rules":      []any{object{"type": "non_fast_forward"}, object{"type": "deletion"}},
	})
}

func (s *SettingsStore) listHandlers() map[string]apiHandler {
	create := func(status int, list *[]object) apiHandler {
		return func(_ http.ResponseWriter, r *http.Request) (int, any) {
			created := object{"id": s.allocateID()}
			if err := json.UnmarshalRead(r.Body, &created); err != nil {
				s.t.Error(err)
			}
			*list = append(*list, created)
			return status, created
		}
	}
	return map[string]apiHandler{
		"repos/create-repo-ruleset":             create(http.StatusCreated, &s.rulesets),
		"actions/create-repo-actions-policy":    create(http.StatusCreated, &s.policies),
		"repos/create-deployment-branch-policy": create(http.StatusOK, &s.deploymentBranches),
		"repos/get-branch-rules":                s.handleGetRules,
		"repos/get-branch": func(_ http.ResponseWriter, r *http.Request) (int, any) {
			return http.StatusOK, object{"name": r.PathValue("branch")}
		},
		"actions/get-repo-actions-policies": func(http.ResponseWriter, *http.Request) (int, any) {
			return http.StatusOK, object{"policies": append([]object{}, s.policies...)}
		},
		"repos/list-deployment-branch-policies": func(http.ResponseWriter, *http.Request) (int, any) {
			return http.StatusOK, object{"branch_policies": append([]object{}, s.deploymentBranches...)}
		},
		"repos/create-or-update-environment": func(_ http.ResponseWriter, r *http.Request) (int, any) {
			if err := json.UnmarshalRead(r.Body, &s.environment); err != nil {
				s.t.Error(err)
			}
			return http.StatusOK, s.environment
		},
		"repos/get-environment": func(http.ResponseWriter, *http.Request) (int, any) {
			if s.environment == nil {
				return http.StatusNotFound, object{"message": "Not Found"}
			}
			return http.StatusOK, s.environment
		},
	}
}

func (s *SettingsStore) handleGetRules(_ http.ResponseWriter, r *http.Request) (int, any) {
	rules := []any{}
	for _, ruleset := range s.rulesets {
		refs := ruleset["conditions"].(object)["ref_name"].(object)["include"].([]any)
		if branch := r.PathValue("branch"); slices.Contains(refs, any("refs/heads/"+branch)) || branch == "main" && slices.Contains(refs, "~DEFAULT_BRANCH") {
			rules = append(rules, ruleset["rules"].([]any)...)
		}
	}
	return http.StatusOK, rules
}
