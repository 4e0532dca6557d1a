package folder

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// FuzzConfig requires that what is accepted survives saving, and names no file outside its folder.
func FuzzConfig(f *testing.F) {
	f.Add([]byte(`{"format": 1, "id": "X", "shards": 2, "record": true, "members": [
		{"name": "m1", "group": "masters", "address": "a:1", "founder": true},
		{"name": "n1", "group": "g1", "address": "[::1]:2"}, {"name": "n2", "group": "g1", "address": "a:1", "removed": true}]}`))
	f.Add([]byte("\xff\xfe{\x00}\x00"))
	f.Fuzz(func(t *testing.T, text []byte) {
		config, err := parseConfig(text)
		if err != nil {
			return
		}
		saved, _ := json.Marshal(config)
		if again, err := parseConfig(saved); err != nil || !cmp.Equal(again, config) {
			t.Errorf("%s came back as %+v: %v", saved, again, err)
		}
		for _, m := range config.Members {
			if path := (&Folder{Path: "cluster"}).DataPath(m.Name); filepath.Dir(path) != filepath.Join("cluster", "data") {
				t.Errorf("the data of %q is in %s", m.Name, path)
			}
		}
	})
}
