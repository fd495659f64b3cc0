package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
)

// object is a commit or a tree. It is zero if the requested name does not resolve.
type object struct {
	id, kind string
	content  []byte
}

// maxObjectBytes limits the total size of the objects that one readObjects call returns.
const maxObjectBytes = 128 << 20

func (p *readerPool) readObject(ctx context.Context, name string) (object, error) {
	objects, err := p.readObjects(ctx, []string{name})
	if err != nil {
		return object{}, err
	}
	return objects[0], nil
}

// readObjects uses a pooled process, because starting one takes longer than most requests.
func (p *readerPool) readObjects(ctx context.Context, names []string) ([]object, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	reader, err := p.acquireReader()
	if err != nil {
		return nil, err
	}
	// Requests are written concurrently, because git stops reading when its output pipe is full.
	// A write error surfaces as a missing response.
	var writer sync.WaitGroup
	writer.Go(func() { _, _ = io.WriteString(reader.stdin, strings.Join(names, "\n")+"\n") })
	objects, err := reader.readObjects(len(names))
	if err != nil {
		return nil, reader.stopProcess(err)
	}
	writer.Wait()
	p.pushReader(reader)
	return objects, nil
}

func (b *batchReader) readObjects(count int) ([]object, error) {
	objects, remainingBytes := make([]object, count), int64(maxObjectBytes)
	for i := range objects {
		o, size, err := b.readHeader()
		if err != nil {
			return nil, err
		}
		if o.id == "" {
			continue
		}
		if remainingBytes -= size; remainingBytes < 0 {
			return nil, fmt.Errorf("a commit, or one level of its directories, exceeds the limit of %d MB", maxObjectBytes>>20)
		}
		content := make([]byte, size+int64(len("\n")))
		if _, err := io.ReadFull(b.stdout, content); err != nil {
			return nil, err
		}
		objects[i] = object{o.id, o.kind, content[:size]}
	}
	return objects, nil
}

// batchReader is one `git cat-file --batch`, which serves one caller at a time.
type batchReader struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	pipe   io.Closer // the pipe that stdout buffers
	stdout *bufio.Reader
	stderr bytes.Buffer
}

// readerPool reuses batchReader processes. It is safe for concurrent use.
type readerPool struct {
	git  *runner
	mu   sync.Mutex
	idle []*batchReader
}

func (p *readerPool) acquireReader() (*batchReader, error) {
	if reader := p.popReader(); reader != nil {
		return reader, nil
	}
	// The process outlives the call that starts it; Repository.Close terminates it.
	reader := &batchReader{cmd: p.git.newCommand(context.Background(), commandOptions{}, "cat-file", "--batch")}
	reader.cmd.Stderr = &reader.stderr
	stdin, stdinErr := reader.cmd.StdinPipe()
	stdout, stdoutErr := reader.cmd.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr); err != nil {
		return nil, err
	}
	reader.stdin, reader.pipe, reader.stdout = stdin, stdout, bufio.NewReaderSize(stdout, 64<<10)
	return reader, reader.cmd.Start()
}

func (p *readerPool) popReader() *batchReader {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	reader := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return reader
}

func (p *readerPool) pushReader(reader *batchReader) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, reader)
}

func (p *readerPool) stopReaders() {
	for reader := p.popReader(); reader != nil; reader = p.popReader() {
		_ = reader.stopProcess(nil)
	}
}

// readHeader reads the line "ID TYPE SIZE" that precedes an object's content.
func (b *batchReader) readHeader() (header object, size int64, err error) {
	line, err := b.stdout.ReadString('\n')
	if err != nil || strings.HasSuffix(line, " missing\n") || strings.HasSuffix(line, " ambiguous\n") {
		return header, 0, err
	}
	if tokens := strings.Fields(line); len(tokens) == 3 && IsID(tokens[0]) {
		size, err := strconv.ParseUint(tokens[2], 10, 63)
		return object{id: tokens[0], kind: tokens[1]}, int64(size), err
	}
	return header, 0, fmt.Errorf("malformed response %q", line)
}

// stopProcess terminates the process and returns an error that describes cause. The error never
// wraps io.EOF, which a parser would interpret as the end of the file.
func (b *batchReader) stopProcess(cause error) error {
	// If git is a launcher, as on Windows, its child survives Kill until its pipes are closed.
	_, _, _ = b.cmd.Process.Kill(), b.stdin.Close(), b.pipe.Close()
	_ = b.cmd.Wait()
	return errors.New(strings.TrimSpace(fmt.Sprintf("git cat-file: %v %s", cause, &b.stderr)))
}
