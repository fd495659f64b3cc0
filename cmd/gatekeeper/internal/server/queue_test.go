package server

import "testing"

func TestQueueIsFIFOAndSerializesEachPullRequest(t *testing.T) {
	newJob := func(pullNumber int, head string) job { return job{PullNumber: pullNumber, Head: head} }
	oldJob, newerJob, otherJob := newJob(1, "old"), newJob(1, "new"), newJob(2, "other")
	q := newQueue()
	for _, j := range []job{oldJob, newerJob, newerJob, otherJob} {
		q.enqueueJob(j)
	}
	assertNextJob := func(expected job) {
		t.Helper()
		if got, ok := q.dequeueJob(); !ok || got != expected {
			t.Fatalf("got %+v, expected %+v", got, expected)
		}
	}
	assertNextJob(oldJob)
	assertNextJob(otherJob)
	q.finishJob(oldJob)
	assertNextJob(newerJob)

	// A running job has already read its state, so an equal event is not deduplicated.
	q.enqueueJob(otherJob)
	if waitingCount, runningCount := q.countJobs(); waitingCount != 1 || runningCount != 2 {
		t.Errorf("got %d waiting and %d running jobs, expected 1 and 2", waitingCount, runningCount)
	}
	q.close()
	if _, ok := q.dequeueJob(); ok || q.enqueueJob(oldJob) {
		t.Error("a closed queue returned or accepted a job")
	}
}
