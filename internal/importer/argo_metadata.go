package importer

// podMetadata is canaryMetadata or stableMetadata.
type podMetadata struct {
	Labels      map[string]verbatim `yaml:"labels,omitempty"`
	Annotations map[string]verbatim `yaml:"annotations,omitempty"`
}

func readPodMetadata(metadata field) podMetadata {
	read := func(kind string) map[string]verbatim {
		values := map[string]verbatim{}
		for _, m := range metadata.get(kind).members() {
			values[m.key] = verbatim(m.text())
		}
		return values
	}
	return podMetadata{Labels: read("labels"), Annotations: read("annotations")}
}
