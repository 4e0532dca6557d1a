package takeover

const drainDefence = "The destination checks the final number too. With both checks gone, a write is lost: see MB-17766."

// defences explains the guards that no rule needs on its own.
var defences = map[string]string{
	"SendActivate: the cursor is at the end":               drainDefence,
	"SendActivate: the reader has queued all that it took": drainDefence,
	"SendActivate: the queue is empty":                     drainDefence,
	"Activate: the copy holds everything up to the final number": "The source drains before it sends Activate. " +
		"With both checks gone, a write is lost: see MB-17766.",

	"AdmitWrite: the group serves":          "ApplyWrite checks again. This one keeps doomed writes out of the log.",
	"RejectWrite: the group does not serve": "Turning a write away is always safe. This holds the implementation to doing so for a reason.",
	"ProposeFence: the source still serves": "A second fence changes nothing, since no write follows the first.",
	"Resume: the group is a source": "Only the source is sent a refusal, and after one it can only be serving. " +
		"This makes a repeated refusal no step at all.",
	"SendDiscard: a move has ended": "Before the first move no group has a spare copy, so the message would be ignored.",
	"Delete: the group has a copy":  "Deleting nothing would only forget a refusal that the source has already heard.",

	"ApplyMutation: the group is a destination with the snapshot": "The source sends nothing past the final number, " +
		"and a snapshot replaces whatever came before it. In a real store, which is not one number, it would not.",
	"ApplyMutation: the message is of the group's move": "Writes are numbered through all moves, so a late mutation " +
		"with the right number is the right one.",
	"BecomePending: the message is of the group's move": "Parking requests early does no harm, since the fence checks the backlog anew.",
}
