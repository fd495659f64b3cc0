package report

// QueryStatus says whether a query was answered, or why it was not.
type QueryStatus string

// The statuses of a query.
const (
	QueryAnswered    QueryStatus = "answered"
	QueryPending     QueryStatus = "pending"     // waits for /evaluate
	QueryExhausted   QueryStatus = "exhausted"   // exceeds a budget
	QueryUnavailable QueryStatus = "unavailable" // cannot be scored here
	QueryUnneeded    QueryStatus = "unneeded"    // the change is not scored
)

// Query is one scoring of a valid candidate on hidden tables. Its answer is the run's verdict and nothing else.
type Query struct {
	// ID is a digest of the gate and of every input.
	ID     string      `json:"id"`
	Gate   string      `json:"gate"`
	Status QueryStatus `json:"status,omitempty"`
	// Tables is empty if the gate discloses values, and the query only needs approval.
	Tables []QueryTable `json:"tables,omitempty"`
	// TablesInForce lists the frozen files of the gates that were in force. No one of them replaces another.
	TablesInForce []string `json:"tables_in_force,omitempty"`
	// Attempt is the query's 1-based number among those of its gate. It is 0 if no budget is enforced.
	Attempt int `json:"attempt,omitzero"`
}

// QueryTable is a hidden table whose budget a query uses.
type QueryTable struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	// Sketch is a lossy summary of the table's ids, which identifies a successor.
	Sketch string `json:"sketch,omitempty"`
	// Number is the query's 1-based number among those of the table. It and Budget are 0 if no budget is enforced.
	Number int `json:"number,omitzero"`
	Budget int `json:"budget,omitzero"`
}

// QueryLog is the queries in the whole history of a ledger.
type QueryLog struct {
	Queries []RecordedQuery
	// Answers has the verdicts that signed entries record, by query ID.
	Answers map[string]Outcome
}

// RecordedQuery is an element of QueryLog.Queries.
type RecordedQuery struct {
	Query
	// PrefixLength is the number of elements, including this one, that may have been recorded before it.
	// It exceeds the element's 1-based index if the ledger's history has a later merge.
	PrefixLength int
}

// ListQueries returns the queries of r that have the given status.
func (r *Report) ListQueries(status QueryStatus) (queries []Query) {
	for _, run := range r.Runs {
		if run.Query != nil && run.Query.Status == status {
			queries = append(queries, *run.Query)
		}
	}
	return queries
}
