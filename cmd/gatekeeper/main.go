// Gatekeeper enforces pre-registered evaluation gates on a change to a git repository.
package main

import "github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/cli"

func main() { cli.Main() }
