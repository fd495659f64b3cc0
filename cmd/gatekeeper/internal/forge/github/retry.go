package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	api "github.com/google/go-github/v93/github"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

const (
	maxAttempts       = 4
	initialRetryDelay = 250 * time.Millisecond
	// maxRetryDelay is the longest wait for a rate limit to reset. A longer limit is an error.
	maxRetryDelay = 2 * time.Minute
)

// requestError is the last error of a request, with the token redacted from its message.
type requestError struct {
	message  string
	isDenied bool
}

func (e *requestError) Error() string        { return e.message }
func (e *requestError) Is(target error) bool { return e.isDenied && target == forge.ErrDenied }

// retryRequest calls request until it succeeds, fails permanently or reaches maxAttempts.
// operation prefixes the error. A write may take effect despite an error, so a request that
// creates a resource must look it up before each retry.
func (s session) retryRequest(ctx context.Context, operation string, request func() error) error {
	token, err := s.tokens.Token()
	if err != nil {
		return fmt.Errorf("%s: %w", operation, err)
	}
	var lastErr error
	policy := &backoff.ExponentialBackOff{InitialInterval: initialRetryDelay, Multiplier: 2, MaxInterval: maxRetryDelay}
	_, err = backoff.Retry(ctx, func() (struct{}, error) {
		if lastErr = request(); lastErr == nil {
			return struct{}{}, nil
		}
		switch delay, isTransient := getRetryDelay(lastErr); {
		case !isTransient || delay != nil && *delay > maxRetryDelay:
			return struct{}{}, backoff.Permanent(lastErr)
		case delay != nil:
			return struct{}{}, &backoff.RetryAfterError{Duration: *delay}
		}
		return struct{}{}, lastErr
	}, backoff.WithBackOff(policy), backoff.WithMaxTries(maxAttempts), backoff.WithMaxElapsedTime(0))
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s: %w", operation, context.Cause(ctx))
	}
	// The result wraps none of backoff's error types, which would control a caller's retry loop.
	_, isTransient := getRetryDelay(lastErr)
	status, _ := getStatusAndHeader(lastErr)
	return &requestError{
		message:  operation + ": " + strings.ReplaceAll(lastErr.Error(), token.AccessToken, "***"),
		isDenied: !isTransient && (status == http.StatusForbidden || status == http.StatusNotFound),
	}
}

// getStatusAndHeader reads the HTTP response in err. status is 0 if no complete response was received.
func getStatusAndHeader(err error) (status int, header http.Header) {
	if e, ok := errors.AsType[*api.ErrorResponse](err); ok {
		return e.Response.StatusCode, e.Response.Header
	}
	if e, ok := errors.AsType[*api.RateLimitError](err); ok {
		return e.Response.StatusCode, e.Response.Header
	}
	if e, ok := errors.AsType[*api.AbuseRateLimitError](err); ok {
		return e.Response.StatusCode, e.Response.Header
	}
	if e, ok := errors.AsType[*api.RedirectionError](err); ok {
		return e.Response.StatusCode, e.Response.Header
	}
	return 0, nil
}

// getRetryDelay reports whether err is transient, and returns the delay that GitHub requires
// before a retry. A nil delay selects exponential backoff.
func getRetryDelay(err error) (delay *time.Duration, isTransient bool) {
	status, header := getStatusAndHeader(err)
	if status == 0 {
		return nil, true
	}
	isServerError := status >= http.StatusInternalServerError
	if !isServerError && status != http.StatusForbidden && status != http.StatusTooManyRequests {
		return nil, false
	}
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 31); err == nil {
		return new(time.Duration(seconds) * time.Second), true
	}
	if isServerError {
		return nil, true
	}
	if e, ok := errors.AsType[*api.RateLimitError](err); ok {
		if untilReset := time.Until(e.Rate.Reset.Time); untilReset > initialRetryDelay {
			return &untilReset, true
		}
		return nil, true
	}
	_, isSecondaryLimit := errors.AsType[*api.AbuseRateLimitError](err)
	return new(time.Minute), isSecondaryLimit || status == http.StatusTooManyRequests
}
