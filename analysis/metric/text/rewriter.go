package text

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

type extraction struct {
	Regex string `json:"regex" doc:"A regular expression in RE2 syntax. The answer is its first nonempty group, or the whole match if it has no groups."`
	Match string `json:"match" enum:"first,last" doc:"Which match to use. The default is first."`
}

type normalization struct {
	IgnoreCase        bool     `json:"ignore_case" doc:"Convert to lower case."`
	IgnorePunctuation bool     `json:"ignore_punctuation" doc:"Delete Unicode punctuation and ASCII symbols, including signs and decimal points."`
	Remove            []string `json:"remove" doc:"Regular expressions whose matches are deleted, in order."`
}

// rewriter is the compiled form of `extract` and `normalize`.
type rewriter struct {
	normalization
	extractPattern *regexp.Regexp
	usesLastMatch  bool
	removePatterns []*regexp.Regexp
}

func compileRewriter(extract *extraction, normalize *normalization) (r *rewriter, err error) {
	r = &rewriter{normalization: option.GetOrDefault(normalize, normalization{})}
	if extract != nil {
		r.usesLastMatch = extract.Match == "last"
		if r.extractPattern, err = compilePattern("extract.regex", extract.Regex); err != nil {
			return nil, err
		}
	}
	r.removePatterns = make([]*regexp.Regexp, len(r.Remove))
	for i, source := range r.Remove {
		if r.removePatterns[i], err = compilePattern("normalize.remove", source); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func compilePattern(key, source string) (*regexp.Regexp, error) {
	pattern, err := regexp.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("`%s` is invalid (%w); use RE2 syntax, which has no lookaround or backreferences", key, err)
	}
	return pattern, option.Require(key, source)
}

// extractAnswer returns the answer without the space around it. It is empty if the pattern does not match.
func (r *rewriter) extractAnswer(reply table.Value) table.Value {
	if r.extractPattern == nil {
		return trimValue(reply)
	}
	matchLimit := 1
	if r.usesLastMatch {
		matchLimit = -1
	}
	if matches := r.extractPattern.FindAllStringSubmatch(reply.String(), matchLimit); matches != nil {
		for _, group := range matches[len(matches)-1][min(r.extractPattern.NumSubexp(), 1):] {
			if group != "" {
				return table.Text(strings.TrimSpace(group))
			}
		}
	}
	return table.Text("")
}

func (r *rewriter) normalize(value table.Value) table.Value {
	text := value.String()
	for _, pattern := range r.removePatterns {
		text = pattern.ReplaceAllLiteralString(text, "")
	}
	if r.IgnoreCase {
		text = strings.ToLower(text)
	}
	if r.IgnorePunctuation {
		text = strings.Map(func(c rune) rune {
			if unicode.IsPunct(c) || c <= unicode.MaxASCII && unicode.IsSymbol(c) {
				return -1
			}
			return c
		}, text)
	}
	return replaceText(value, strings.TrimSpace(text))
}

func trimValue(value table.Value) table.Value {
	return replaceText(value, strings.TrimSpace(value.String()))
}

// replaceText returns value itself if text is its text, so that a number remains one.
func replaceText(value table.Value, text string) table.Value {
	if text == value.String() {
		return value
	}
	return table.Text(text)
}
