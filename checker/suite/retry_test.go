package suite_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/suite"
)

func TestRetry(t *testing.T) {
	testProtocol(t, "retry", pins{
		spec:  521_657,
		cores: 517_174,
		longSpec: []wider{
			{"calls=3,denials=0", 12_373_517},
		},
		longCores: []wider{
			{"calls=3,total=5,faults=2,window=1,denials=0,idles=0,redirects=0,stalls=0,reorders=0,duplicates=1,timeouts=1,crashes=1,losses=1", 8_659_102},
			{"calls=3,faults=2", 766_310},
			{"clients=2,total=3", 89_019},
		},
	})
}

func TestRetryTakeover(t *testing.T) {
	testProtocol(t, "retry-takeover", pins{
		spec:  377_719,
		cores: 108_382,
		longSpec: []wider{
			{"moves=2,aborts=1,expiries=0", 2_204_252},
			{"calls=2", 19_338_131},
		},
		longCores: []wider{
			{"total=4", 4_775_510},
		},
	})
}

// Each append writes a token of its own, so one that a read sees twice cannot be explained.
func TestADoubleApplyIsNotLinearizable(t *testing.T) {
	for _, name := range []string{"retry", "retry-takeover"} {
		p, _ := protocol.Find(name, suite.Documented())
		var history bytes.Buffer
		if err := p.Record(&history, 3, 2000); err != nil {
			t.Fatal(err)
		}
		judge := func(text []byte) checker.Result {
			file := filepath.Join(t.TempDir(), "run.jsonl")
			if err := os.WriteFile(file, text, 0o600); err != nil {
				t.Fatal(err)
			}
			return replay.File(t.Context(), file, replay.Options{Specs: suite.Specs()}).Linearizability
		}
		checktest.Pass(t, judge(history.Bytes()))
		lastToken := regexp.MustCompile(`("type":"ok".*"f":"get".*)(<[^<]*>)"`)
		if got := judge(lastToken.ReplaceAll(history.Bytes(), []byte(`$1$2$2"`))); got.Verdict != checker.Violation {
			t.Errorf("%s: got %s, %s", name, got.Verdict, got.Reason)
		}
	}
}
