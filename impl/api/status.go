package api

// Status is the cluster as the leader of the masters sees it.
type Status struct {
	// Serving says that every shard can be read and written. If not, Problems says why.
	Serving  bool           `json:"serving"`
	Problems []string       `json:"problems,omitempty"`
	Members  []MemberStatus `json:"members"`
	Shards   []ShardStatus  `json:"shards"`
	// Draining are the groups that give their shards away.
	Draining []string `json:"draining,omitempty"`
	// Revoked are the clients whose credentials are shut out.
	Revoked []string `json:"revoked,omitempty"`
}

// Member returns the member of a name, and whether the status lists one.
func (s Status) Member(name string) (MemberStatus, bool) {
	for _, m := range s.Members {
		if m.Name == name {
			return m, true
		}
	}
	return MemberStatus{}, false
}

// MemberStatus describes a master or a node.
type MemberStatus struct {
	Member
	Role  string      `json:"role"` // "master" or "node"
	State MemberState `json:"state"`
	// PID and HTTP are as the member last reported them. HTTP is where it serves metrics, if it does.
	PID    int    `json:"pid"`
	HTTP   string `json:"http,omitempty"`
	Leader bool   `json:"leader"`
	// Leaving says that the member is being removed or replaced.
	Leaving bool `json:"leaving,omitempty"`
}

// MemberState says how a member is doing.
type MemberState string

// The states of a member.
const (
	Down    MemberState = "down"    // it has not been heard from lately
	Joining MemberState = "joining" // it lacks the schema, its registration or its vote
	Ready   MemberState = "ready"
	Unknown MemberState = "unknown" // there is no leader of the masters to say
)

// ShardStatus is one entry of the shard map.
type ShardStatus struct {
	ID    string `json:"id"`
	Owner string `json:"owner"` // empty until its first group has adopted it
	// Epoch numbers the latest move.
	Epoch uint64      `json:"epoch"`
	Move  *MoveStatus `json:"move,omitempty"`
}

// MoveStatus says how far a move has come.
type MoveStatus struct {
	To       string `json:"to"`
	Aborting bool   `json:"aborting,omitempty"`
	// Phase is the source's: "sending" or "fenced", or empty if it has not reported.
	Phase string `json:"phase,omitempty"`
	// Sent is how many bytes the source's present leader has read for the destination.
	Sent uint64 `json:"sent"`
}
