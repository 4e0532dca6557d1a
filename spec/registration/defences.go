package registration

const ignored = "The node would ignore the message. This holds the implementation to sending only what is committed."

// defences explains the guards that no rule needs on its own.
var defences = map[string]string{
	"SendConfirmation: a report is committed": ignored,
	"SendLaunch: a task is placed":            ignored,
	"SendCancel: a cancellation is committed": ignored,

	"SendHello: the node is authenticating":         "Authenticating again is harmless, which is the point of the protocol. This only saves the messages.",
	"Stop: the node is up":                          "A node that is stopped or lost has nothing more to stop.",
	"Cancel: the task is open":                      "The node ignores the cancellation of a task that has ended.",
	"Exit: the node has watched it since its start": "The outcome would be the true one, but a node cannot learn it from a process that is not its child.",
	"Disconnect: the node has opened the session":   "Closing a session is always safe. The masters just cannot know of one before it is opened.",
	"LoseDisk: the node has its disk":               "A node without a disk has nothing to lose.",
}
