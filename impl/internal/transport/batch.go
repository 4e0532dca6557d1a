package transport

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"google.golang.org/grpc/mem"
)

// A batch is one gRPC message: frames, each behind its length as a uvarint. An
// empty batch is a keepalive.
const (
	batchBytes  = 256 << 10 // only a batch of one frame is larger
	batchFrames = 4096
	maxPrefix   = binary.MaxVarintLen32
)

// An outgoing batch is encoded as its frames are queued.
type outgoing struct {
	data   *[]byte // from buffers; nil in a keepalive
	frames int
}

func (b *outgoing) fits(frame []byte) bool {
	return b.frames < batchFrames && len(*b.data)+maxPrefix+len(frame) <= batchBytes
}

func (b *outgoing) add(frame []byte) {
	*b.data = append(binary.AppendUvarint(*b.data, uint64(len(frame))), frame...)
	b.frames++
}

// An incoming batch is split into frames of at most maxFrame bytes.
type incoming struct {
	maxFrame int
	frames   [][]byte
	bytes    int
}

func (b *incoming) decode(data []byte) error {
	count := 0
	for rest := data; len(rest) > 0; count++ {
		size, prefix := binary.Uvarint(rest)
		switch {
		case prefix <= 0 || size > uint64(len(rest)-prefix):
			return errors.New("a frame runs past the end of its batch")
		case int(size) > b.maxFrame:
			return fmt.Errorf("a frame of %d bytes is over the limit of %d", size, b.maxFrame)
		case count == batchFrames:
			return fmt.Errorf("a batch has more than %d frames", batchFrames)
		}
		rest = rest[prefix+int(size):]
	}
	b.frames, b.bytes = make([][]byte, count), len(data)
	for i := range b.frames {
		size, prefix := binary.Uvarint(data)
		end := prefix + int(size)
		b.frames[i], data = data[prefix:end:end], data[end:]
	}
	return nil
}

// codec passes batches through gRPC. Sending gives the batch's buffer away.
type codec struct{}

func (codec) Name() string { return "handoff-frames" }

func (codec) Marshal(message any) (mem.BufferSlice, error) {
	batch := message.(*outgoing)
	if batch.data == nil {
		return nil, nil
	}
	return mem.BufferSlice{mem.NewBuffer(batch.data, &buffers)}, nil
}

func (codec) Unmarshal(data mem.BufferSlice, message any) error {
	return message.(*incoming).decode(data.Materialize())
}

// buffers recycles outgoing batches, which gRPC puts back once it has written them.
var buffers bufferPool

type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) Get(length int) *[]byte {
	if data, ok := p.pool.Get().(*[]byte); ok && cap(*data) >= length {
		*data = (*data)[:length]
		return data
	}
	// gRPC does not put back buffers of 1 KiB or less.
	return new(make([]byte, length, max(length, 4<<10)))
}

func (p *bufferPool) Put(data *[]byte) {
	if cap(*data) <= 2*batchBytes {
		p.pool.Put(data)
	}
}
