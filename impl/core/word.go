package core

// Word returns the word for a value of an enumeration. One from the network may be out of range.
func Word[E ~uint8](value E, words ...string) string {
	if int(value) >= len(words) {
		return "invalid"
	}
	return words[value]
}
