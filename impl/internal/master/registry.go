package master

import (
	"errors"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/timers"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/registration"
)

// registry drives the masters' core of registration.
type registry struct {
	core     *registration.Masters
	fx       registration.MasterEffects
	timers   timers.Set[registration.NodeID]
	term     uint64
	sessions map[string]registration.Message // the latest of each node, without its contents
}

func (m *Master) loadRegistry() {
	submitted, _ := member.Get[uint64](&m.Base, submittedKey)
	m.registry.core = registration.NewMasters(m.Tuning.Registration, registration.Registry{
		Submitted: submitted,
		Nodes:     member.All[registration.NodeRecord](&m.Base, nodesPrefix),
		Tasks:     member.All[registration.Task](&m.Base, tasksPrefix),
	})
	m.registry.fx.Recording = m.Recording()
}

// withRegistry gives the core an input, and carries out the effects.
func (m *Master) withRegistry(input func(*registration.MasterEffects)) {
	r := &m.registry
	input(&r.fx)
	m.Note(r.fx.Committed, r.fx.Local)
	if r.fx.Submitted != 0 {
		member.Set(&m.Base, submittedKey, r.fx.Submitted)
	}
	for _, record := range r.fx.Nodes {
		member.Set(&m.Base, nodesPrefix+record.ID.Name, record)
	}
	for _, change := range r.fx.Tasks {
		m.storeTask(change)
	}
	for _, command := range r.fx.Propose {
		_ = member.Propose(&m.Base, wire.RegistryKind, command) // the node tries again
	}
	for _, message := range r.fx.Send {
		member.Send(&m.Base, message.Node.Name, wire.RegistrationKind, message)
	}
	r.timers.Update(r.fx.Timers, m.Now, m.Random)
	r.fx.Reset()
}

func (m *Master) storeTask(change registration.TaskChange) {
	id := string(change.ID)
	if change.Status() == registration.Absent {
		for _, prefix := range []string{tasksPrefix, specsPrefix, resultsPrefix, outputsPrefix} {
			m.Store.Delete([]byte(prefix + id))
		}
		return
	}
	member.Set(&m.Base, tasksPrefix+id, change.Task)
	if result := change.Result; result != nil {
		member.Set(&m.Base, resultsPrefix+id, api.TaskResult{ExitCode: result.Code, Error: result.Error, Truncated: result.Truncated})
		member.Set(&m.Base, outputsPrefix+id, result.Output)
	}
}

// register applies a command. The core cannot know of a node that was struck before it had ever
// registered, and whose report was already in the log behind that.
func (m *Master) register(command registration.Command) (err error) {
	if listing := m.Directory.Find(command.Message.Node.Name); command.Op == registration.RegisterNode && listing != nil && listing.Removed {
		return member.ErrRemoved
	}
	m.withRegistry(func(fx *registration.MasterEffects) { err = m.registry.core.Apply(command, fx) })
	if command.Op == registration.ForgetTask && err == nil && m.Leading {
		m.proposeExpiry() // at the pace of the log, which is that at which tasks can end
	}
	return err
}

// leadRegistry gives the core a term that rises with each lease too, since one Raft term may have several.
func (m *Master) leadRegistry() {
	r := &m.registry
	r.term, r.sessions = max(r.term+1, m.Replica.Status().Term<<24), map[string]registration.Message{}
	m.withRegistry(func(fx *registration.MasterEffects) { r.core.Lead(r.term, fx) })
}

func (m *Master) followRegistry() {
	m.registry.core.Follow()
	m.registry.timers.Clear()
	m.registry.sessions = nil
}

func (m *Master) receiveRegistration(from member.Peer, frame wire.Frame) error {
	message, err := wire.Decode[registration.Message](frame.Body)
	if err != nil {
		return err
	}
	if message.Node != wire.Registrant(from.Identity.Name) {
		return member.ErrForbidden
	}
	if m.listed(from).Removed && m.registry.core.Node(message.Node.Name).Standing != registration.Removed {
		return member.ErrRemoved
	}
	m.registry.sessions[message.Node.Name] = registration.Message{Node: message.Node, Session: message.Session}
	m.withRegistry(func(fx *registration.MasterEffects) { m.registry.core.Receive(message, fx) })
	return nil
}

func (m *Master) disconnect(name string) {
	if latest, connected := m.registry.sessions[name]; connected {
		delete(m.registry.sessions, name)
		m.withRegistry(func(fx *registration.MasterEffects) { m.registry.core.Disconnected(latest.Node, latest.Session, fx) })
	}
}

func (m *Master) advanceRegistry() {
	m.registry.timers.Fire(m.Now, func(id registration.NodeID) {
		m.withRegistry(func(fx *registration.MasterEffects) { m.registry.core.Timeout(id, fx) })
	})
}

func (m *Master) proposeExpiry() {
	if id, expired := m.registry.core.Expired(); expired {
		_ = member.Propose(&m.Base, wire.RegistryKind, registration.Command{Op: registration.ForgetTask, Task: id})
	}
}

func (m *Master) submit(spec *api.TaskSpec) error {
	payload := wire.Encode(api.TaskSpec{Command: spec.Command, Args: spec.Args})
	err := m.register(registration.Command{
		Op: registration.SubmitTask, Task: registration.TaskID(spec.ID), Payload: payload, Node: registration.NodeID{Name: spec.Node},
	})
	if err == nil {
		m.Store.Set([]byte(specsPrefix+spec.ID), payload)
	}
	return explainTask(err)
}

func (m *Master) cancel(id string) error {
	return explainTask(m.register(registration.Command{Op: registration.CancelTask, Task: registration.TaskID(id)}))
}

func explainTask(err error) error {
	switch {
	case errors.Is(err, registration.ErrNoTask), errors.Is(err, registration.ErrNoNode):
		return wire.Refuse(api.ErrNotFound, "%v", err)
	case errors.Is(err, registration.ErrTaskExists):
		return wire.Refuse(api.ErrExists, "%v", err)
	case errors.Is(err, registration.ErrTooLarge), errors.Is(err, registration.ErrTableFull):
		return wire.Refuse(api.ErrLimit, "%v", err)
	default:
		return err
	}
}

// describeTask returns a task without its output.
func (m *Master) describeTask(task registration.Task) api.Task {
	id := string(task.ID)
	described := api.Task{Status: api.TaskStatus(task.Status().String())}
	described.TaskSpec, _ = member.Get[api.TaskSpec](&m.Base, specsPrefix+id)
	described.ID, described.Node = id, task.Node.Name
	if result, ended := member.Get[api.TaskResult](&m.Base, resultsPrefix+id); ended {
		described.Result = &result
	}
	return described
}
