package retry

// Footprint counts what a client holds for its sessions.
func Footprint(c *Client) int { return len(c.sessions) + len(c.roomy) }
