package replica

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

const maxName = 255

// seat is a Member as the group records it.
type seat struct {
	Name     string `json:"name"`
	Voter    bool   `json:"voter,omitempty"`
	Replaces string `json:"replaces,omitempty"`
	Folder   uint64 `json:"folder,omitempty"` // known for every voter
}

// roster is a group's membership. An entry that changes it holds the whole of the new one.
type roster struct {
	Members []seat   `json:"members,omitempty"`
	Retired []string `json:"retired,omitempty"`
}

func (m roster) find(name string) *seat {
	if i := slices.IndexFunc(m.Members, func(s seat) bool { return s.Name == name }); i >= 0 {
		return &m.Members[i]
	}
	return nil
}

func (m roster) retired(name string) bool { return slices.Contains(m.Retired, name) }

func (m roster) voters() (names []string) {
	for _, s := range m.Members {
		if s.Voter {
			names = append(names, s.Name)
		}
	}
	return names
}

func (m roster) clone() roster { return roster{slices.Clone(m.Members), slices.Clone(m.Retired)} }

func (m roster) without(name string) roster {
	next := roster{Retired: append(slices.Clone(m.Retired), name)}
	for _, s := range m.Members {
		if s.Replaces == name {
			s.Replaces = ""
		}
		if s.Name != name {
			next.Members = append(next.Members, s)
		}
	}
	return next
}

func (m roster) check() error {
	if len(m.Members) > MaxMembers {
		return fmt.Errorf("a group has at most %d members", MaxMembers)
	}
	if len(m.voters()) == 0 {
		return errors.New("a group needs at least one voter")
	}
	for i, s := range m.Members {
		if m.find(s.Name) != &m.Members[i] || m.retired(s.Name) {
			return fmt.Errorf("the name %q has been used before", s.Name)
		}
		if err := checkName(s.Name); err != nil {
			return err
		}
	}
	return nil
}

func checkName(name string) error {
	if name == "" || len(name) > maxName || !utf8.ValidString(name) {
		return fmt.Errorf("the name %q is not 1 to %d bytes of UTF-8", name, maxName)
	}
	return nil
}

func (m roster) confState(idOf func(string) uint64) *raftpb.ConfState {
	state := &raftpb.ConfState{AutoLeave: new(false)}
	for _, s := range m.Members {
		if s.Voter {
			state.Voters = append(state.Voters, idOf(s.Name))
		} else {
			state.Learners = append(state.Learners, idOf(s.Name))
		}
	}
	return state
}

func decodeChange(data []byte) (next roster, err error) {
	change := &raftpb.ConfChangeV2{}
	if err := proto.Unmarshal(data, change); err != nil {
		return next, err
	}
	if err := json.Unmarshal(change.GetContext(), &next); err != nil {
		return next, err
	}
	return next, next.check()
}
