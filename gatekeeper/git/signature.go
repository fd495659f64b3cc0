package git

import (
	"bytes"
	"context"
	"fmt"
	"strings"
)

const signatureHeader = "gpgsig "

// SignedCommit is a commit object, split as `git verify-commit` splits it.
type SignedCommit struct {
	ID string
	// Payload is the object without its signature. Signature is empty if it has none.
	Payload, Signature []byte
}

// ReadSignedCommit reads the commit with the given ID.
func (r *Repository) ReadSignedCommit(ctx context.Context, id string) (SignedCommit, error) {
	object, err := r.readers.readObject(ctx, id)
	if err != nil {
		return SignedCommit{}, err
	}
	commit := SignedCommit{ID: id}
	inHeaders, inSignature := true, false
	for line := range bytes.Lines(object.content) {
		inHeaders = inHeaders && len(line) > 1
		switch {
		case inHeaders && bytes.HasPrefix(line, []byte(signatureHeader)):
			commit.Signature, inSignature = append(commit.Signature, line[len(signatureHeader):]...), true
		case inHeaders && inSignature && line[0] == ' ':
			commit.Signature = append(commit.Signature, line[1:]...)
		default:
			commit.Payload, inSignature = append(commit.Payload, line...), false
		}
	}
	return commit, nil
}

// SignCommit returns a copy of a commit that has parent as its only parent, and the signature that sign returns.
// The signing key never reaches a subprocess.
func (r *Repository) SignCommit(ctx context.Context, id, parent string, sign func(payload []byte) ([]byte, error)) (string, error) {
	unsignedCommit, err := r.ReadSignedCommit(ctx, id)
	if err != nil {
		return "", err
	}
	oldHeaders, message, _ := strings.Cut(string(unsignedCommit.Payload), "\n\n")
	var headers strings.Builder
	for line := range strings.Lines(oldHeaders + "\n") {
		if !strings.HasPrefix(line, "parent ") {
			headers.WriteString(line)
		}
		if strings.HasPrefix(line, "tree ") && parent != "" {
			headers.WriteString("parent " + parent + "\n")
		}
	}
	signature, err := sign([]byte(headers.String() + "\n" + message))
	if err != nil {
		return "", err
	}
	signed := fmt.Sprintf("%s%s%s\n\n%s", &headers, signatureHeader, strings.ReplaceAll(strings.TrimSpace(string(signature)), "\n", "\n "), message)
	return r.git.readLine(ctx, commandOptions{stdin: strings.NewReader(signed)}, "hash-object", "-t", "commit", "-w", "--stdin")
}
