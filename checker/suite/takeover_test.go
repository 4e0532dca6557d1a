package suite_test

import "testing"

func TestTakeover(t *testing.T) {
	testProtocol(t, "takeover", pins{
		spec:  685_580,
		cores: 275_882,
	})
}
