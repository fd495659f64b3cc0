package forge

import (
	"context"
	"time"
)

// MaxCommentBytes is slightly below GitHub's size limit for a comment or a check summary.
const MaxCommentBytes = 65_000

// Comment is a pull request comment.
type Comment struct {
	ID        int64
	NodeID    string // the GraphQL ID
	Author    string
	IsByBot   bool
	Body      string
	CreatedAt time.Time
	// IsUpdated is true if the comment was updated after its creation. Hiding it is an update too.
	IsUpdated bool
}

// CommentService reads and writes pull request comments.
type CommentService interface {
	// ListComments returns the comments of a pull request, oldest first.
	ListComments(ctx context.Context, pullNumber int) ([]Comment, error)
	// FindMarkedComment returns the oldest of comments that starts with marker and whose author
	// is the authenticated account. The author is compared because anyone can copy a marker.
	FindMarkedComment(ctx context.Context, comments []Comment, marker string) (Comment, bool)
	// IsEdited reports whether the body of comment has changed since its creation.
	IsEdited(ctx context.Context, comment Comment) bool
	// UpsertComment ensures that the authenticated account has exactly one comment that starts
	// with marker, and sets it to body. It updates the match in comments, or creates a comment.
	UpsertComment(ctx context.Context, pullNumber int, comments []Comment, marker, body string) error
	// AcknowledgeComment adds a reaction to comment.
	AcknowledgeComment(ctx context.Context, comment Comment) error
}
