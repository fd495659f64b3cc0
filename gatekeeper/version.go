package gatekeeper

import (
	"cmp"
	"runtime/debug"
)

// release is the version that the linker sets in a release build.
var release string

// Version returns the version of this build.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(release, info.Main.Version, "dev")
	}
	return cmp.Or(release, "dev")
}
