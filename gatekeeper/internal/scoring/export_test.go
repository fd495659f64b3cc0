package scoring

// SetMaxFileBytes replaces the budget for files that are in memory concurrently.
func (e *Evaluator) SetMaxFileBytes(maxBytes int64) { e.maxFileBytes = maxBytes }
