package report

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Escape returns text with every character that is not visible written as a Go escape.
func Escape(text string) string {
	return escapeWith(text, func(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") })
}

// EscapeLines is Escape for text whose line breaks and tabs are meant.
func EscapeLines(text string) string {
	return escapeWith(text, func(r rune) string {
		if r == '\n' || r == '\t' {
			return string(r)
		}
		return Escape(string(r))
	})
}

func escapeWith(text string, escape func(rune) string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(escape(r))
		}
	}
	return b.String()
}

// Command returns a command line that a POSIX shell reads back as these very words.
func Command(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, needsQuotes) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_=+.,/:@", r)
}
