package report

// Dependencies identifies the files of the base that a verdict depends on, whether or not they exist.
type Dependencies struct {
	Paths []string
	// Globs has the syntax of the settings' globs, without exclusions.
	Globs []string
}

// Origins records which directories a check had, so that it can be reproduced. It is zero
// unless the check had an artifact or was told that its data is restricted.
type Origins struct {
	HasData         bool `json:"data,omitzero"`
	HasBaseData     bool `json:"base_data,omitzero"`
	HasArtifact     bool `json:"artifact,omitzero"`
	HasBaseArtifact bool `json:"base_artifact,omitzero"`
	IsRestricted    bool `json:"restricted,omitzero"`
	// ArtifactBase is the commit into which the head was merged to generate the artifact, if that is older than the base.
	ArtifactBase string `json:"artifact_base,omitempty"`
}
