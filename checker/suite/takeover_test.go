package suite_test

import "testing"

func TestTakeover(t *testing.T) {
	testProtocol(t, "takeover", pins{
		spec:  685_580,
		cores: 275_882,
		longSpec: []wider{
			{"writes=2,crashes=3", 14_126_945},
			{"moves=1,writes=3,backlog=2,crashes=2", 2_170_531},
			{"groups=3,losses=0", 662_218},
		},
		longCores: []wider{
			{"total=5", 3_582_409},
			{"groups=3,moves=3,writes=1,faults=1", 377_261},
		},
	})
}
