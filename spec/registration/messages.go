package registration

import "github.com/handoff-protocols/handoff/model"

// Net holds the messages in flight.
type Net struct {
	Hellos     model.Network[Hello, [1]Hello]
	Welcomes   model.Network[Welcome, [1]Welcome]
	Reports    model.Network[Report, [10]Report]
	Heartbeats model.Network[Heartbeat, [1]Heartbeat]
	Views      model.Network[View, [3]View]
	Launches   model.Network[Launch, [3]Launch]
	Cancels    model.Network[Cancel, [3]Cancel]
	Updates    model.Network[Update, [6]Update]
	Acks       model.Network[Ack, [6]Ack]
	Faults     model.Faults
}

// Hello opens a session, with the node's credential.
type Hello struct {
	Session Session `model:"watermark"`
}

// Welcome tells the node that a session is authenticated.
type Welcome struct {
	Session Session `model:"watermark"`
}

// Report asks to register, and lists the tasks that the node holds.
type Report struct {
	Session Session
	Holds   Slots
}

// Heartbeat asks for the masters' view of a session.
type Heartbeat struct {
	Session Session `model:"watermark"`
}

// View says that a session is ready, that it is unknown, or that the node is removed.
type View struct {
	Session  Session `model:"watermark"`
	Standing Standing
}

// Launch tells the node to run a task. It implies that the slot's earlier tasks are acknowledged.
type Launch struct {
	Launch Number
	Slot   Slot
}

// Cancel tells the node to kill a task, or never to start it.
type Cancel Launch

// Update tells the masters a task's next status.
type Update struct {
	Launch Number
	Slot   Slot
	Status Status
}

// Ack tells the node that an update is committed.
type Ack Update
