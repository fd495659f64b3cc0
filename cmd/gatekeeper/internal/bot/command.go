package bot

import (
	"regexp"
	"strings"
	"sync"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	ratifyName   = "/ratify"
	rerunName    = "/rerun-seed"
	evaluateName = "/evaluate"
	unsealName   = "/unseal"

	ratifyUsage        = "Usage: `/ratify HEAD_SHA reason`."
	rerunUsage         = "Usage: `/rerun-seed N [RUN_FILE]`, where N is a seed, a list of seeds, or a range such as `5..19`."
	evaluateUsage      = "Usage: `/evaluate HEAD_SHA`."
	unsealUsage        = "Usage: `/unseal PATH`."
	fullSHARequirement = "`HEAD_SHA` must be the full SHA of the head commit, because an abbreviated SHA can be made to collide. "

	maxReasonBytes = 1000
)

var (
	htmlCommentPattern = compileLazily(`(?s)<!--.*?(-->|$)`)
	// The typo patterns exclude /rerun and /retest, which are other bots' commands, and paths such as /rates/2020.csv.
	rerunTypoPattern  = compileLazily(`^/re[a-z-]{2,4}[_-]?seeds?[=:\d]*$|^/re-?run[_-]s[ed]+$|^/re-?run[_-]?( (seeds?|\d+)\b|s[a-z]*( |$))`)
	ratifyTypoPattern = compileLazily(`^/rat[a-z]?f[a-z]*:?$|^/ratiy$`)
)

// compileLazily compiles pattern on first use, so that it adds nothing to the program's startup time.
func compileLazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// command is a parsed slash command.
type command struct {
	name string
	// syntaxError is a Markdown message, or "" if the command is well-formed.
	syntaxError string

	head, reason string

	seeds   []int
	runFile string

	// path is the table to unseal.
	path string
}

func (c *command) isRatify() bool { return c != nil && c.name == ratifyName }

// parseCommand returns nil if body contains neither a command nor a misspelled one.
func parseCommand(body string) *command {
	var first *command
	for _, tokens := range tokenizeCommandLines(body) {
		next := parseLine(strings.ToLower(tokens[0]), tokens[1:])
		switch {
		case next == nil:
		case first == nil:
			first = next
		default:
			return &command{syntaxError: "This comment contains more than one command. Post each in a separate comment."}
		}
	}
	return first
}

// tokenizeCommandLines returns the tokens of each line of body that starts with a slash. It
// skips code blocks, which only quote a command, and HTML comments, which are invisible to the author.
func tokenizeCommandLines(body string) [][]string {
	var lines [][]string
	fence := ""
	for line := range strings.Lines(htmlCommentPattern().ReplaceAllString(body, "\u200b")) {
		text := strings.TrimSpace(line)
		switch {
		case fence != "":
			if strings.HasPrefix(text, fence) && strings.Trim(text, fence[:1]) == "" {
				fence = ""
			}
		case strings.HasPrefix(text, "```"), strings.HasPrefix(text, "~~~"):
			fence = text[:len(text)-len(strings.TrimLeft(text, text[:1]))]
		case strings.HasPrefix(text, "/") && !strings.HasPrefix(line, "    ") && !strings.HasPrefix(line, "\t"):
			lines = append(lines, strings.Fields(text))
		}
	}
	return lines
}

func parseLine(name string, arguments []string) *command {
	switch {
	case name == ratifyName:
		return parseRatify(arguments)
	case name == rerunName:
		return parseRerun(arguments)
	case name == evaluateName:
		c := &command{name: name, head: strings.ToLower(strings.Trim(strings.Join(arguments[:min(len(arguments), 1)], ""), "`"))}
		if !git.IsID(c.head) {
			c.syntaxError = fullSHARequirement + evaluateUsage
		}
		return c
	case name == unsealName:
		c := &command{name: name, path: strings.TrimPrefix(strings.Trim(strings.Join(arguments, " "), "`"), "./")}
		if c.path == "" {
			c.syntaxError = unsealUsage
		}
		return c
	case ratifyTypoPattern().MatchString(name):
		return &command{syntaxError: "Unknown command. " + ratifyUsage}
	case rerunTypoPattern().MatchString(name), rerunTypoPattern().MatchString(name + " " + strings.Join(arguments, " ")):
		return &command{syntaxError: "Unknown command. " + rerunUsage}
	}
	return nil
}

func parseRatify(arguments []string) *command {
	c := &command{name: ratifyName}
	if len(arguments) > 0 {
		c.head = strings.ToLower(strings.Trim(arguments[0], "`"))
		c.reason = report.Truncate(strings.Join(arguments[1:], " "), maxReasonBytes)
	}
	switch {
	case !git.IsID(c.head):
		c.syntaxError = fullSHARequirement + ratifyUsage
	case c.reason == "":
		c.syntaxError = "`/ratify` requires a reason on the same line. " + ratifyUsage
	}
	return c
}

func parseRerun(arguments []string) *command {
	seeds, runFile, err := gatekeeper.ParseRerunArguments(arguments)
	if err != nil {
		return &command{name: rerunName, syntaxError: formatError(err) + " " + rerunUsage}
	}
	return &command{name: rerunName, seeds: seeds, runFile: runFile}
}
