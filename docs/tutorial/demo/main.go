// Demo runs the cores on goroutines, with real time-outs and pauses, and writes their history.
package main

import (
	"log"
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"example.com/lease/lease"
	"github.com/handoff-protocols/handoff/histories"
)

const term, increments = 2 * time.Millisecond, 50

var inboxes = map[string]chan lease.Message{}

// wire is one party's lease.Out.
type wire struct{ node *histories.Node }

func (w wire) Record(steps ...histories.Step)  { _ = w.node.Record(steps...) } // Close reports any error
func (w wire) Send(to string, m lease.Message) { inboxes[to] <- m }

func main() {
	recorder := histories.NewRecorder(os.Stdout, histories.Header{Recorder: "demo", Model: "counter"})
	for _, name := range []string{"lock", "store", "ann", "bob"} {
		inboxes[name] = make(chan lease.Message, 4*increments)
	}
	go runLock(wire{recorder.Node("lock", 1)})
	go runStore(wire{recorder.Node("store", 1)})
	var clients sync.WaitGroup
	clients.Go(func() { runClient("ann", recorder) })
	clients.Go(func() { runClient("bob", recorder) })
	clients.Wait()
	if err := recorder.Close(); err != nil {
		log.Fatal(err)
	}
}

func runLock(out wire) {
	for lock := new(lease.Lock); ; {
		select {
		case m := <-inboxes["lock"]:
			lock.Receive(m, out)
		case <-time.After(term):
			lock.End(out)
		}
	}
}

func runStore(out wire) {
	for store := new(lease.Store); ; {
		store.Receive(<-inboxes["store"], out)
	}
}

func runClient(name string, recorder *histories.Recorder) {
	client, out := &lease.Client{Name: name}, wire{recorder.Node(name, 1)}
	for range increments {
		call := recorder.Invoke("increment", "", nil)
		for client.Increment(out); client.Busy; time.Sleep(rand.N(term)) {
			client.Receive(<-inboxes[name], out)
		}
		if client.Result == 0 {
			call.Fail()
		} else {
			call.OK(client.Result)
		}
	}
}
