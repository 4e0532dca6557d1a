package client_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"go.uber.org/goleak"

	"github.com/handoff-protocols/handoff/impl/client"
	"github.com/handoff-protocols/handoff/impl/folder"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// FuzzImport makes no call, so the client dials nothing.
func FuzzImport(f *testing.F) {
	cluster, err := folder.OpenLocal(f.TempDir(), folder.Shape{})
	if err != nil {
		f.Fatal(err)
	}
	credential, err := cluster.Credential(folder.Client)
	if err != nil {
		f.Fatal(err)
	}
	exported, _ := json.Marshal(map[string]any{"masters": cluster.Masters(), "credential": string(credential.PEM())})
	f.Add(exported)
	f.Add(bytes.Replace(exported, []byte("masters"), []byte("others"), 1))
	f.Add([]byte("null"))
	f.Fuzz(func(t *testing.T, text []byte) {
		config, err := client.Import(text)
		if err != nil {
			return
		}
		c, err := client.New(config)
		if err != nil {
			t.Fatalf("what Import accepted makes no client: %v", err)
		}
		c.Close()
	})
}
