package server

import (
	"errors"
	"slices"
	"sync"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

const maxQueueLength = 10_000

// job is a queued event.
type job struct {
	forge.Event
	retryCount int
}

// concurrencyKey identifies a pull request. Jobs with the same key never run concurrently.
type concurrencyKey struct {
	repository forge.RepositoryName
	pullNumber int
}

func (j job) concurrencyKey() concurrencyKey { return concurrencyKey{j.Repository, j.PullNumber} }

// queue is a FIFO queue that runs at most one job for each concurrencyKey at a time.
type queue struct {
	mutex        sync.Mutex
	stateChanged *sync.Cond
	waitingJobs  []job
	runningKeys  map[concurrencyKey]bool
	isClosed     bool
}

func newQueue() *queue {
	q := &queue{runningKeys: map[concurrencyKey]bool{}}
	q.stateChanged = sync.NewCond(&q.mutex)
	return q
}

// enqueueJob adds j unless an equal job is waiting. It returns false if the queue is full or closed.
func (q *queue) enqueueJob(j job) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.isClosed || len(q.waitingJobs) == maxQueueLength {
		return false
	}
	if !slices.Contains(q.waitingJobs, j) {
		q.waitingJobs = append(q.waitingJobs, j)
		q.stateChanged.Broadcast()
	}
	return true
}

func (q *queue) enqueueEvents(events []forge.Event) error {
	for _, event := range events {
		if !q.enqueueJob(job{Event: event}) {
			return errors.New("the job queue is full or closed")
		}
	}
	return nil
}

// dequeueJob blocks until a job can run. The caller must pass it to finishJob. It returns false once the queue is closed.
func (q *queue) dequeueJob() (job, bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for ; !q.isClosed; q.stateChanged.Wait() {
		if i := slices.IndexFunc(q.waitingJobs, func(j job) bool { return !q.runningKeys[j.concurrencyKey()] }); i >= 0 {
			j := q.waitingJobs[i]
			q.waitingJobs = slices.Delete(q.waitingJobs, i, i+1)
			q.runningKeys[j.concurrencyKey()] = true
			return j, true
		}
	}
	return job{}, false
}

func (q *queue) finishJob(j job) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	delete(q.runningKeys, j.concurrencyKey())
	q.stateChanged.Broadcast()
}

// close discards the waiting jobs. Reconciliation enqueues their pull requests at the next startup.
func (q *queue) close() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.isClosed = true
	q.stateChanged.Broadcast()
}

func (q *queue) countJobs() (waitingCount, runningCount int) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return len(q.waitingJobs), len(q.runningKeys)
}
