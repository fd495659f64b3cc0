package githubtest

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Comment is a pull request comment.
type Comment struct {
	ID                   int64
	PullNumber           int
	Author, Body         string
	CreatedAt, UpdatedAt time.Time
	IsEdited             bool
	Reactions            []string
}

// EditBody simulates a user's edit, one second after the last update.
func (c *Comment) EditBody(body string) {
	c.Body, c.IsEdited, c.UpdatedAt = body, true, c.UpdatedAt.Add(time.Second)
}

// CommentStore contains the comments of all pull requests.
type CommentStore struct {
	*sharedState
	accounts *AccountStore
	comments []*Comment
}

// Add adds a comment, and returns its ID.
func (s *CommentStore) Add(pullNumber int, author, body string) int64 {
	defer s.lock()()
	return s.addLocked(pullNumber, author, body).ID
}

func (s *CommentStore) addLocked(pullNumber int, author, body string) *Comment {
	timestamp := time.Now().UTC().Truncate(time.Second)
	comment := &Comment{ID: s.allocateID(), PullNumber: pullNumber, Author: author, Body: body, CreatedAt: timestamp, UpdatedAt: timestamp}
	s.comments = append(s.comments, comment)
	return comment
}

// Update applies mutate to the comment id. It does not update the timestamps.
func (s *CommentStore) Update(id int64, mutate func(*Comment)) {
	defer s.lock()()
	mutate(s.findComment(id))
}

// Delete removes the comment id.
func (s *CommentStore) Delete(id int64) {
	defer s.lock()()
	s.deleteLocked(id)
}

func (s *CommentStore) deleteLocked(id int64) {
	s.comments = slices.DeleteFunc(s.comments, func(c *Comment) bool { return c.ID == id })
}

func (s *CommentStore) findComment(id int64) *Comment {
	return findItem(s.comments, func(c *Comment) bool { return c.ID == id })
}

// List returns the comments of pullNumber, oldest first.
func (s *CommentStore) List(pullNumber int) []Comment {
	defer s.lock()()
	return copyMatching(s.comments, func(c *Comment) bool { return c.PullNumber == pullNumber })
}

func renderComment(c Comment) object {
	return object{
		"id": c.ID, "node_id": strconv.FormatInt(c.ID, 10), "body": c.Body, "user": renderUser(c.Author),
		"created_at": c.CreatedAt.Format(time.RFC3339), "updated_at": c.UpdatedAt.Format(time.RFC3339),
		// author_association does not reflect access through a team.
		"author_association": "CONTRIBUTOR",
	}
}

func (s *CommentStore) handleList(w http.ResponseWriter, r *http.Request) (int, any) {
	pullNumber := getIntParameter(r, "issue_number")
	return http.StatusOK, renderPage(w, r, copyMatching(s.comments, func(c *Comment) bool { return c.PullNumber == pullNumber }), renderComment)
}

func (s *CommentStore) readField(r *http.Request, name string) string {
	var fields map[string]string
	s.decodeBody(r, &fields)
	return fields[name]
}

func (s *CommentStore) handleCreate(_ http.ResponseWriter, r *http.Request) (int, any) {
	body := s.readField(r, "body")
	if len(body) > maxTextBytes {
		return newTooLongResponse()
	}
	return http.StatusCreated, renderComment(*s.addLocked(getIntParameter(r, "issue_number"), s.accounts.login, body))
}

// requireAuthor wraps handler, and fails the test if the client modifies another account's comment, which GitHub would allow.
func (s *CommentStore) requireAuthor(handler func(*http.Request, *Comment) (int, any)) apiHandler {
	return func(_ http.ResponseWriter, r *http.Request) (int, any) {
		comment := s.findComment(int64(getIntParameter(r, "comment_id")))
		if comment == nil {
			return newNotFoundResponse()
		}
		if comment.Author != s.accounts.login {
			s.t.Errorf("%s sent %s for a comment by %s", s.accounts.login, r.Method, comment.Author)
		}
		return handler(r, comment)
	}
}

func (s *CommentStore) handleUpdate(r *http.Request, comment *Comment) (int, any) {
	body := s.readField(r, "body")
	if len(body) > maxTextBytes {
		return newTooLongResponse()
	}
	comment.EditBody(body)
	return http.StatusOK, renderComment(*comment)
}

func (s *CommentStore) handleDelete(_ *http.Request, comment *Comment) (int, any) {
	s.deleteLocked(comment.ID)
	return http.StatusNoContent, nil
}

func (s *CommentStore) handleCreateReaction(_ http.ResponseWriter, r *http.Request) (int, any) {
	comment, content := s.findComment(int64(getIntParameter(r, "comment_id"))), s.readField(r, "content")
	if comment == nil {
		return newNotFoundResponse()
	}
	if slices.Contains(comment.Reactions, content) {
		return http.StatusOK, object{"content": content}
	}
	comment.Reactions = append(comment.Reactions, content)
	return http.StatusCreated, object{"content": content}
}

// handleGraphQL implements the client's two queries: the viewer's login, and a comment's edit time.
func (s *CommentStore) handleGraphQL(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	var request struct {
		Query     string `json:"query"`
		Variables struct {
			ID int64 `json:"id,string"`
		} `json:"variables"`
	}
	s.decodeBody(r, &request)
	switch comment := s.findComment(request.Variables.ID); {
	case !s.accounts.isAuthenticated(r):
		WriteError(w, http.StatusUnauthorized, "Bad credentials")
	case strings.Contains(request.Query, "viewer"):
		writeJSON(w, http.StatusOK, object{"data": object{"viewer": object{"login": s.accounts.login}}})
	case comment == nil:
		writeJSON(w, http.StatusOK, object{"data": object{"node": nil}, "errors": []object{{"type": "NOT_FOUND"}}})
	default:
		node := object{"createdAt": comment.CreatedAt, "lastEditedAt": nil}
		if comment.IsEdited {
			node["lastEditedAt"] = comment.UpdatedAt
		}
		writeJSON(w, http.StatusOK, object{"data": object{"node": node}})
	}
}

// ListMarked returns the comments of pullNumber that a bot account posted and that start with marker.
func (s *CommentStore) ListMarked(pullNumber int, marker string) []Comment {
	return slices.DeleteFunc(s.List(pullNumber), func(c Comment) bool { return !isBot(c.Author) || !strings.HasPrefix(c.Body, marker) })
}
