package server

import (
	"testing"
	"time"
)

func TestRetryDelayQuadruples(t *testing.T) {
	for retryCount, expected := range []time.Duration{30 * time.Second, 2 * time.Minute, 8 * time.Minute} {
		if got := getRetryDelay(retryCount); got != expected {
			t.Errorf("retryCount %d: got %v, expected %v", retryCount, got, expected)
		}
	}
}
