package main

import (
	"testing"

	"github.com/handoff-protocols/handoff/checker/checktest"
)

func TestLease(t *testing.T) { checktest.Protocol(t, newProtocol()) }
