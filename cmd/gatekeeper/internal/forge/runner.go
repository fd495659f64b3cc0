package forge

// MaxSummaryBytes is the size above which the runner discards a step's entire summary.
const MaxSummaryBytes = 1 << 20

// Runner is the interface between one workflow step and the CI runner.
type Runner interface {
	StepInput
	StepOutput
}

// StepInput reads a step's configuration.
type StepInput interface {
	// GetInput returns the value of the action input called name.
	GetInput(name string) string
	// GetPathInput is GetInput for a path. It resolves a relative path against the workspace.
	GetPathInput(name string) string
	// ReadEvent returns the event that triggered the workflow.
	ReadEvent() (Event, error)
	// NewClient returns a client for the workflow's repository that authenticates with token.
	NewClient(token string) (Client, error)
	// CurrentRunURL returns the URL of this workflow run's web page, or "" if it is unknown.
	CurrentRunURL(remote GitRemote) string
}

// StepOutput writes a step's log and results.
type StepOutput interface {
	// Print logs text, escaped so that the runner interprets none of it as a command.
	Print(text string)
	// Annotate logs annotations, up to the runner's limit for each level.
	Annotate(annotations ...Annotation)
	// SetOutput sets the step output called name. value must be a single line.
	SetOutput(name, value string) error
	// AppendSummary appends markdown to the step summary.
	AppendSummary(markdown string) error
	// CreateSharedDirectory creates a directory whose name starts with prefix, and returns a
	// path that is also valid in later steps.
	CreateSharedDirectory(prefix string) (string, error)
}
