package retry

const (
	unasked   = "An answer that nobody asked for does no harm. The guard keeps recorded runs to what could have happened."
	forgotten = "A result is dropped at the moment when this guard starts to refuse, so there is none to repeat."
)

var defences = map[string]string{
	"the call has started":                        "Start clears whatever came before it. The guard refuses a recorded step about a call that nobody made.",
	"Start: the window has room":                  "It takes more calls than can be explored. It keeps two open calls out of one place, and seeded runs check it.",
	"SendOpen: a mutation waits for the session":  "A needless session does no harm, but costs a write.",
	"BackOff: a recoverable error is in flight":   "Backing off for no reason is only a delay.",
	"there is a leader":                           "It makes an election something that calls must wait out. Serving during one would break no promise here.",
	"Redirect: a request is in flight":            unasked,
	"StepDown: the mutation is proposed":          unasked,
	"Repeat: the mutation is proposed":            unasked,
	"the request for the session is in flight":    unasked,
	"RepeatOpened: the server has a session":      "Without one there is no epoch to repeat, and the request opens a session instead.",
	"Repeat: the session has the request's epoch": forgotten,
	"Repeat: the call is not below the watermark": forgotten,
	"Forget: the session has the request's epoch": "Under any other epoch the client's mutations are rejected anyway.",
	"Expire: the server has a session":            "Without one there is nothing to drop.",
}
