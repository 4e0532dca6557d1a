package registration

import "github.com/handoff-protocols/handoff/impl/core"

// Message goes between a node and the masters' leader. Nobody changes a message, or the bytes in it,
// once it is made.
type Message struct {
	Kind Kind
	Node NodeID // the sender or the receiver
	// Session is the node's number for a session, and Term the incarnation of the leader that
	// authenticated it. Launch, Cancel and Ack hold in any session, and have neither.
	Session, Term uint64

	Standing Standing // for View: Ready, Removed, or Unknown if the session is over
	Slots    int      // for Report
	Held     []Seat   // for Report

	Seat    Seat   // for Launch, Cancel, Update and Ack
	Task    TaskID // for Launch
	Payload []byte // for Launch
	Status  Status // for Update and Ack
	Result  Result // for a final Update
}

// Kind says what a message asks or tells.
type Kind uint8

// The kinds of message.
const (
	Hello     Kind = iota + 1 // node: authenticate this session
	Report                    // node: register it, with these tasks
	Heartbeat                 // node: what is your view?
	Update                    // node: a task's next status
	Welcome                   // masters: the session is authenticated
	View                      // masters: what they make of the session
	Launch                    // masters: run a task
	Cancel                    // masters: kill a task, or never start it
	Ack                       // masters: an update is committed
)

func (k Kind) String() string {
	return core.Word(k, "invalid", "Hello", "Report", "Heartbeat", "Update", "Welcome", "View", "Launch", "Cancel", "Ack")
}

// wellFormed reports whether a node could have made the message.
func (m Message) wellFormed() bool {
	return validName(m.Node.Name) && m.Session > 0 && m.Slots >= 0 && m.Slots <= MaxSlots && len(m.Held) <= MaxSlots &&
		len(m.Task)+len(m.Payload) == 0 && len(m.Result.Output) <= MaxOutput && len(m.Result.Error) <= MaxError &&
		(m.Kind != Update || m.Status.follows() != Absent)
}

func validName[N ~string](name N) bool { return name != "" && len(name) <= MaxName }
