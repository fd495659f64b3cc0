package githubtest

import (
	"maps"
	"slices"
)

// JobQueue models the concurrency groups of GitHub Actions while each group has a running job:
// a group has at most one queued job, which the next one cancels.
type JobQueue struct {
	eventsByGroup map[string]Event
}

// Enqueue queues the job for event in group, and reports whether that cancelled another job.
func (q *JobQueue) Enqueue(group string, event Event) (hasDisplaced bool) {
	if q.eventsByGroup == nil {
		q.eventsByGroup = map[string]Event{}
	}
	_, hasDisplaced = q.eventsByGroup[group]
	q.eventsByGroup[group] = event
	return hasDisplaced
}

// Drain empties the queue, and returns the events of the jobs that run, in the order of their groups' names.
func (q *JobQueue) Drain() (events []Event) {
	for _, group := range slices.Sorted(maps.Keys(q.eventsByGroup)) {
		events = append(events, q.eventsByGroup[group])
	}
	clear(q.eventsByGroup)
	return events
}
