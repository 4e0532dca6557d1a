package retry

import "embed"

// Code holds the package's Go files, from which the spec's page says where each step is recorded.
// A program that does not use it does not link them.
//
//go:embed *.go
var Code embed.FS
