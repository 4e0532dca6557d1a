package histories

import (
	"errors"
	"strconv"
)

// life is one incarnation of a node.
type life struct {
	node        string
	incarnation uint64
}

// Node records the protocol steps of one incarnation of a node, and numbers them so that a
// missing one shows.
type Node struct {
	recorder *Recorder
	life
	sequence uint64
}

// Node returns the recorder of one incarnation of a node. A history may have any number of them.
// A node that restarts into another file must take a new incarnation.
func (r *Recorder) Node(name string, incarnation uint64) *Node {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := life{name, incarnation}
	if r.nodes[id] == nil {
		r.nodes[id] = &Node{recorder: r, life: id}
	}
	return r.nodes[id]
}

// Record writes local steps. Call it before anything that depends on them is sent.
func (n *Node) Record(steps ...Step) error { return n.write("", 0, steps) }

// Apply writes all the steps of one entry in a group's replicated log. Call it before the applied
// index advances. They count once, however many replicas or restarts write them.
func (n *Node) Apply(group string, index uint64, steps ...Step) error {
	if group == "" {
		return errors.New("a replicated step needs the name of its group")
	}
	return n.write(group, index, steps)
}

func (n *Node) write(group string, index uint64, steps []Step) error {
	r := n.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(steps) == 0 {
		return r.err
	}
	for part, step := range steps {
		start := len(r.line)
		n.sequence++
		r.lamport++
		r.line = append(r.line, '{')
		r.text("node", n.node)
		r.number("incarnation", n.incarnation)
		r.number("seq", n.sequence)
		r.number("lamport", r.lamport)
		if group != "" {
			r.text("group", group)
			r.number("index", index)
			r.number("part", uint64(part))
		}
		r.step(step)
		r.endLine(start)
	}
	r.flush()
	return r.err
}

func (r *Recorder) step(step Step) {
	r.text("spec", step.Spec)
	r.text("instance", step.Instance)
	r.text("action", step.Action)
	if len(step.Args) == 0 {
		return
	}
	r.name("args")
	r.line = append(r.line, '{')
	for _, arg := range step.Args {
		switch arg.Kind {
		case TextArg:
			r.text(arg.Name, arg.Text)
		case FlagArg:
			r.name(arg.Name)
			r.line = strconv.AppendBool(r.line, arg.Number != 0)
		default:
			r.number(arg.Name, arg.Number)
		}
	}
	r.line = append(r.line, '}')
}

// Lamport returns the recorder's logical clock. In a run with several files, send it with every
// message and log entry.
func (r *Recorder) Lamport() uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lamport
}

// Observe takes the logical clock of a message or log entry, before any step that it causes.
func (r *Recorder) Observe(lamport uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lamport = max(r.lamport, lamport)
}
