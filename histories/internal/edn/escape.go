package edn

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// unescape decodes the inside of a string.
func unescape(quoted []byte) (string, error) {
	var text []byte
	for rest := string(quoted); rest != ""; {
		if rest[0] != '\\' {
			text, rest = append(text, rest[0]), rest[1:]
			continue
		}
		r, multibyte, tail, err := strconv.UnquoteChar(rest, '"')
		if err != nil {
			if r, tail = surrogates(rest); r == utf8.RuneError {
				return "", fmt.Errorf("a string has the invalid escape %.6s", rest)
			}
			multibyte = true
		}
		if rest = tail; multibyte {
			text = utf8.AppendRune(text, r)
		} else {
			text = append(text, byte(r))
		}
	}
	return string(text), nil
}

// surrogates decodes an escaped UTF-16 pair, such as \ud83d\ude00, or returns utf8.RuneError.
func surrogates(text string) (r rune, tail string) {
	const length = len(`\ud83d\ude00`)
	if len(text) < length || !strings.HasPrefix(text, `\u`) || text[6:8] != `\u` {
		return utf8.RuneError, text
	}
	high, _ := strconv.ParseUint(text[2:6], 16, 16) // zero is no surrogate
	low, _ := strconv.ParseUint(text[8:length], 16, 16)
	return utf16.DecodeRune(rune(high), rune(low)), text[length:]
}
