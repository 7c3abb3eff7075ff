package policy

import (
	"fmt"
	"strings"
)

// refuseDuplicates refuses each file that gives a layer again, among files that are applied together.
func refuseDuplicates(files []*File, cluster *configMap) {
	known := map[string]manifest{}
	const clusters = "the cluster's layer"
	if cluster != nil {
		known[clusters] = cluster.manifest
	}
	for _, f := range files {
		note := func(what string, at manifest, fix string) {
			if first, twice := known[what]; !twice {
				known[what] = at
			} else if !f.Refused {
				f.refuse(Problem{Line: at.line, Message: Printable(fmt.Sprintf("%.120s is also at %s, %s", what, Problem{File: first.file.Name, Line: first.line}.Place(), fix))})
			}
		}
		const elsewhere = ", or if they are for different places, pass one at a time"
		held := f.held
		for _, m := range held.clusters {
			note(clusters, m.manifest, "and a cluster has only one; pass one at a time")
		}
		for _, m := range held.configMaps {
			note("ConfigMap "+m.String(), m.manifest, "and applying both keeps only the last; join their entries"+elsewhere)
		}
		for _, d := range held.deployments {
			if d.use != nil {
				note("Deployment "+d.String(), d.manifest, "and applying both keeps only the last; keep one"+elsewhere)
			}
		}
	}
}

func (m manifest) String() string { return strings.TrimPrefix(m.namespace+"/"+m.name, "/") }
