package githubtest

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
)

// maxTextBytes is GitHub's length limit for a comment or a check summary, interpreted as bytes instead of characters.
const maxTextBytes = 65_535

type object = map[string]any

// WriteError writes an error response in GitHub's format.
func WriteError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, object{"message": message})
}

// DropResponse passes r to next, and then aborts the connection instead of sending the response.
func DropResponse(r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if value != nil {
		_ = json.MarshalWrite(w, value) // the client may have disconnected
	}
}

func newNotFoundResponse() (int, any) { return http.StatusNotFound, object{"message": "Not Found"} }

func newTooLongResponse() (int, any) {
	return http.StatusUnprocessableEntity, object{"message": "Body is too long", "documentation_url": ""}
}

// readBody returns the body of r, and resets r.Body so that it can be read again.
func readBody(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body) // a killed client sends a truncated body
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

func (s *sharedState) decodeBody(r *http.Request, destination any) {
	if err := json.Unmarshal(readBody(r), destination); err != nil && r.Context().Err() == nil {
		s.t.Errorf("%s %s: %v", r.Method, r.URL, err)
	}
}

func getIntParameter(r *http.Request, name string) int {
	value, _ := strconv.Atoi(cmp.Or(r.PathValue(name), r.URL.Query().Get(name)))
	return value
}

// renderPage renders the page of items that r requests, and sets the Link header if there is a next page.
func renderPage[T any](w http.ResponseWriter, r *http.Request, items []T, render func(T) object) []object {
	pageSize, pageNumber := min(cmp.Or(getIntParameter(r, "per_page"), 30), 100), max(getIntParameter(r, "page"), 1)
	if pageNumber*pageSize < len(items) {
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?per_page=%d&page=%d>; rel="next"`, r.Host, r.URL.Path, pageSize, pageNumber+1))
	}
	rendered := []object{}
	for _, item := range items[min((pageNumber-1)*pageSize, len(items)):min(pageNumber*pageSize, len(items))] {
		rendered = append(rendered, render(item))
	}
	return rendered
}
