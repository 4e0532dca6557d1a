package judge

import (
	"fmt"
	"reflect"
	"strings"
)

// Names lists the parties that an instance has met, in order. The first of each type is that
// type's value 0, and so on.
type Names []name

type name struct {
	id   reflect.Type
	text string
}

func (names *Names) slot(id reflect.Type, text string) int {
	slot := 0
	for _, known := range *names {
		if known.id == id {
			if known.text == text {
				return slot
			}
			slot++
		}
	}
	*names = append(*names, name{id, strings.Clone(text)})
	return slot
}

// AppendKey appends bytes that are equal only for equal lists.
func (names Names) AppendKey(key []byte) []byte {
	for _, known := range names {
		key = appendFramed(appendFramed(key, known.id.String()), known.text)
	}
	return append(key, 0)
}

// Legend tells what the spec calls the parties that it calls by another name than the history does.
func (names Names) Legend() []string {
	var pairs []string
	for _, known := range names {
		value := reflect.ValueOf(names.slot(known.id, known.text)).Convert(known.id)
		if inSpec := fmt.Sprint(value.Interface()); inSpec != known.text {
			pairs = append(pairs, known.text+" is "+inSpec)
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	return []string{"in the spec's state, " + strings.Join(pairs, " and ")}
}
