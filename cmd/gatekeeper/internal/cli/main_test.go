package cli

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this program on the PATH, so that tests can run it as a process.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"gatekeeper": Main})
}
